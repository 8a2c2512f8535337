#include "check/check.h"

#include <algorithm>
#include <cmath>

#include "check/evidence.h"
#include "graph/cost.h"
#include "graph/error.h"
#include "graph/random.h"
#include "kernels/libtorch/evaluate.h"
#include "runtime/context.h"

namespace netparity {
namespace {

// Enough to pool kEnoughValues of the smallest output, as far as that is cheap.
int RunCount(const Graph& model) {
  constexpr double kFlopBudget = 2e10;
  constexpr double kNodeBudget = 2e4;
  constexpr double kMostRuns = 200;
  int64_t smallest = kEnoughValues;
  double work = FlopCount(model);
  for (const auto& [name, value] : model.outputs()) {
    const int64_t count = value.type().element_count();
    if (count > 0 && !value.is_constant()) smallest = std::min(smallest, count);
  }
  // Making an input or comparing an output costs about as much as a hundred operations an element.
  for (const Value input : model.inputs())
    work += 100.0 * static_cast<double>(input.type().element_count());
  for (const auto& [name, value] : model.outputs())
    work += 100.0 * static_cast<double>(value.type().element_count());
  const double wanted =
      std::ceil(static_cast<double>(kEnoughValues) / static_cast<double>(smallest));
  const double affordable =
      std::min({kFlopBudget / (work + 1), kNodeBudget / static_cast<double>(model.nodes().size()),
                kMostRuns});
  return static_cast<int>(std::max(1.0, std::min(wanted, affordable)));
}

// Moves each value by a few units in its last place, which gives other rounding errors on what is
// in effect the same input. Whole numbers are left, since they may be sizes or switches.
Tensor Nudged(const Tensor& tensor, Random& random) {
  if (tensor.dtype() != DType::kF32) return tensor;
  Tensor nudged = tensor.Clone();
  for (float& value : nudged.mutable_values<float>()) {
    if (value != std::round(value))
      value = static_cast<float>(value * (1 + random.Uniform(-1e-6, 1e-6)));
  }
  return nudged;
}

NamedTensors InputsOfRun(const Graph& model, InputOptions options, int run) {
  if (run > 0) {
    Random random(options.seed, run);
    for (auto& [name, tensor] : options.given) tensor = Nudged(tensor, random);
  }
  return MakeInputs(model, options, run);
}

// A second run starts from the arena that the first left behind.
void CheckRepeatable(Context& context, const NamedTensors& inputs, const NamedTensors& first,
                     std::vector<std::string>& reasons) {
  for (const auto& [name, value] : context.Run(inputs)) {
    if (value != first.at(name))
      reasons.push_back(fmt::format("{} differs between two runs", name));
  }
}

}  // namespace

std::string_view format_as(Verdict verdict) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"equivalent", "inconclusive", "mismatch"});
  return kNames.at(static_cast<size_t>(verdict));
}

CheckResult Check(const Graph& model, const std::shared_ptr<const Plan>& candidate,
                  const CheckOptions& options) {
  CheckResult result{.runs = RunCount(model)};
  for (const auto& [name, value] : model.outputs()) result.outputs.push_back({name, value.type()});
  Context context(candidate);
  Evidence evidence(model, options.tolerance);
  for (int run = 0; run < result.runs; ++run) {
    const NamedTensors inputs = InputsOfRun(model, options.inputs, run);
    const NamedTensors reference = Evaluate(model, inputs);
    const NamedTensors exact = Evaluate(model, inputs, Precision::kFloat64);
    const NamedTensors got = context.Run(inputs);
    if (run == 0) CheckRepeatable(context, inputs, got, result.reasons);
    evidence.Add(exact);
    for (OutputResult& output : result.outputs) {
      const std::string& name = output.name;
      if (!got.contains(name)) FailInternal("the candidate has no output {}", name);
      output.errors.Add(got.at(name), reference.at(name), exact.at(name));
      if (options.tolerance) {
        output.comparison.Merge(
            CompareAllClose(got.at(name), reference.at(name), *options.tolerance));
      }
    }
  }

  for (OutputResult& output : result.outputs) {
    if (!options.tolerance) output.comparison = output.errors.Judge();
    if (output.comparison.agrees()) continue;
    result.reasons.push_back(
        fmt::format("{}{}", output.name, output.comparison.worst.value_or(Element())));
  }
  if (!result.reasons.empty()) {
    result.verdict = Verdict::kMismatch;
    return result;
  }
  result.reasons = evidence.Doubts(*candidate, result.outputs);
  if (!result.reasons.empty()) result.verdict = Verdict::kInconclusive;
  return result;
}

}  // namespace netparity
