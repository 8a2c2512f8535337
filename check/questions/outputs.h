// The third question, as far as it can be asked of any runtime: do the outputs agree?
#pragma once

#include <functional>
#include <optional>

#include "check/result.h"

namespace netparity {

// Gives the candidate's outputs.
using Runner = std::function<NamedTensors(const NamedTensors& inputs)>;

// Enough to pool kEnoughValues of the smallest output, as far as that is cheap.
int RunCount(const Graph& model, const CheckOptions& options);

// Run 0 has the caller's own inputs.
NamedTensors InputsOfRun(const Graph& model, InputOptions options, int run);

// Runs the candidate `result.runs` times, and fills in the result's outputs and doubts. If an
// output is wrong, gives that place, with the candidate as the culprit. `rounded` takes the place
// of the float32 reference, for a candidate that rounds to bfloat16, unless there is a tolerance.
std::optional<Blame> CompareOutputs(const Graph& model, const Runner& candidate,
                                    const CheckOptions& options, CheckResult& result,
                                    const Runner& rounded = nullptr);

// For a quantised model whose steps are all right. A code that flips at a tie flips others, so its
// outputs have no bound.
void ExcuseFlips(CheckResult& result);

bool IsChaotic(const PooledErrors& errors);
// Whether it says that rounding decides an output.
bool IsChaosDoubt(std::string_view doubt);

// How the doubt about a model whose outputs are all constants starts.
inline constexpr std::string_view kNoOutputDepends = "no output depends on an input";

}  // namespace netparity
