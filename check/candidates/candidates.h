// Checks what other people's optimisers and runtimes make of a model.
#pragma once

#include <memory>
#include <optional>

#include "check/questions/outputs.h"
#include "runtime/plan.h"

namespace netparity {

// If the candidate has fewer outputs than the model, and under other names, gives them the names of
// those that they are closest to. The one that is then called missing is the right one.
void PairOutputsByValue(const Graph& model, Graph& candidate, const InputOptions& options);

// Another graph with the model's inputs and outputs, compiled as `plan`.
CheckResult CheckGraph(const Graph& model, const Graph& candidate,
                       const std::shared_ptr<const Plan>& plan, const CheckOptions& options = {});

// The first question alone: where the two part in float64, if they do.
std::optional<Blame> FindParting(const Graph& model, const Graph& candidate,
                                 const NamedTensors& inputs);

// For each value of the candidate that has one, the name of the model's value with the same
// contents.
std::map<std::string, std::string> FindTwins(const Graph& model, const Graph& candidate,
                                             const NamedTensors& inputs);

// Another runtime, called once. Its blame can name only the output's own node.
CheckResult CheckRunner(const Graph& model, const Runner& candidate,
                        const CheckOptions& options = {});

// The smallest parts of two graphs that were found to differ, with the same inputs and output.
struct PartingPair {
  Graph model;
  Graph candidate;
  NamedTensors inputs;
};
// None if the graphs agree in float64, or the candidate lacks an output.
std::optional<PartingPair> CutOutParting(const Graph& model, const Graph& candidate,
                                         const NamedTensors& inputs);

}  // namespace netparity
