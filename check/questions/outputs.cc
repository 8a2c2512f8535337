#include "check/questions/outputs.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/numerics/bf16.h"
#include "check/numerics/rounding.h"
#include "check/questions/evidence.h"
#include "graph/analysis/codes.h"
#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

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

// With more of an output undecided than this, the rest says too little.
constexpr double kMostUndecided = 0.01;

constexpr std::string_view kChaos = "the reference disagrees with itself";

struct Run {
  NamedTensors got;
  NamedTensors reference;
  NamedTensors exact;
};

// Why the output cannot even be compared, if it cannot.
std::optional<std::string> Misfit(const OutputResult& output, const NamedTensors& got) {
  if (!got.contains(output.name)) return fmt::format("the output {} is missing", output.name);
  const TensorType& type = got.at(output.name).type();
  if (type == output.type) return std::nullopt;
  return fmt::format("the output {} is {}, expected {}", output.name, type, output.type);
}

void AddRun(const Run& run, std::optional<Tolerance> tolerance, bool rounds, OutputResult& output) {
  const Tensor& got = run.got.at(output.name);
  const Tensor& reference = run.reference.at(output.name);
  const Tensor& exact = run.exact.at(output.name);
  output.errors.Add(got, reference, exact);
  if (tolerance) {
    output.comparison.Merge(CompareAllClose(got, reference, *tolerance));
  } else {
    output.comparison = output.errors.Judge();
  }
  if (rounds && IsFloat(got.dtype()))
    AddAccuracy(got, exact, output.accuracy ? *output.accuracy : output.accuracy.emplace());
}

bool NeedsSecondOpinion(const OutputResult& output) {
  return !output.comparison.agrees() || IsChaotic(output.errors) || output.errors.has_outlier();
}

// Judges the outputs again, knowing what else rounding could have made of them.
void AskSecondOpinion(const Graph& model, const std::vector<Run>& runs, const InputOptions& inputs,
                      std::vector<OutputResult>& outputs) {
  std::vector<PooledErrors> pools(outputs.size());
  for (int index = 0; index < std::ssize(runs); ++index) {
    const std::vector<NamedTensors> plausible =
        PlausibleOutputs(model, InputsOfRun(model, inputs, index), inputs.seed + index);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = outputs[i].name;
      Tensors others;
      for (const NamedTensors& other : plausible) others.push_back(other.at(name));
      pools[i].Add(runs[index].got.at(name), runs[index].reference.at(name),
                   runs[index].exact.at(name), others);
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    OutputResult& output = outputs[i];
    if (!NeedsSecondOpinion(output)) continue;
    output.errors = pools[i];
    // In a chaotic net, the elements that a few runs leave decided may be so by luck.
    if (!output.comparison.agrees() || !IsChaotic(pools[i])) output.comparison = pools[i].Judge();
  }
}

Blame BlameOutput(const Graph& model, const OutputResult& output, std::string detail = "") {
  const Value value = model.FindOutput(output.name).value();
  return {.culprit = Culprit::kCandidate,
          .site = {value.producer().sources(), output.name, output.comparison},
          .detail = std::move(detail)};
}

std::string ChaosDoubt(const OutputResult& output, const std::string& cure) {
  const double undecided = output.errors.undecided_share();
  return fmt::format("{} on {} ({}); {}", kChaos, output.name,
                     undecided > 0
                         ? fmt::format("rounding decides {:.0f}% of its values", 100 * undecided)
                         : fmt::format("float32 against float64: {:.1e}",
                                       output.errors.reference_relative_error()),
                     cure);
}

}  // namespace

bool IsChaotic(const PooledErrors& errors) {
  return errors.reference_relative_error() > kChaotic || errors.undecided_share() > kMostUndecided;
}

void ExcuseFlips(CheckResult& result) {
  for (OutputResult& output : result.outputs) {
    output.has_flips = !output.comparison.agrees();
    if (output.has_flips) output.comparison = {};
  }
}

bool IsChaosDoubt(std::string_view doubt) { return doubt.starts_with(kChaos); }

int RunCount(const Graph& model, const CheckOptions& options) {
  constexpr double kFlopBudget = 2e10;
  constexpr double kNodeBudget = 2e4;
  // Its outputs are not what decides.
  if (HasQuantizers(model)) return 1;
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
                static_cast<double>(options.most_runs)});
  return static_cast<int>(std::max(1.0, std::min(wanted, affordable)));
}

NamedTensors InputsOfRun(const Graph& model, InputOptions options, int run) {
  if (run > 0) {
    Random random(options.seed, run);
    for (auto& [name, tensor] : options.given) tensor = Nudged(tensor, random);
  }
  return MakeInputs(model, options, run);
}

std::optional<Blame> CompareOutputs(const Graph& model, const Runner& candidate,
                                    const CheckOptions& options, CheckResult& result,
                                    const Runner& rounded) {
  std::vector<OutputResult>& outputs = result.outputs;
  for (const auto& [name, value] : model.outputs()) outputs.push_back({name, value.type()});
  Evidence evidence(model, options);
  std::vector<Run> runs;
  for (int index = 0; index < result.runs; ++index) {
    const NamedTensors inputs = InputsOfRun(model, options.inputs, index);
    const Run& run =
        runs.emplace_back(candidate(inputs),
                          rounded && !options.tolerance ? rounded(inputs) : Evaluate(model, inputs),
                          Evaluate(model, inputs, Precision::kFloat64));
    evidence.Add(run.exact);
    for (OutputResult& output : outputs) {
      if (const std::optional<std::string> misfit = Misfit(output, run.got)) {
        output.comparison.usage = std::numeric_limits<double>::infinity();
        Blame blame = BlameOutput(model, output, *misfit);
        outputs = {OutputResult(output)};
        return blame;
      }
      AddRun(run, options.tolerance, rounded != nullptr, output);
    }
  }
  // Rounding to 16 bits or to codes makes every net look chaotic.
  const bool minds_chaos =
      !options.tolerance && !rounded && !HasNarrowArithmetic(model) && !HasQuantizers(model);
  const auto is_wrong = [](const OutputResult& output) { return !output.comparison.agrees(); };
  if (minds_chaos && !result.blame && std::ranges::any_of(outputs, NeedsSecondOpinion)) {
    AskSecondOpinion(model, runs, options.inputs, outputs);
  }
  if (!result.blame) {
    if (const auto doubt = evidence.Doubt(InputsOfRun(model, options.inputs, 0)))
      result.doubts.push_back(*doubt);
  }
  for (const OutputResult& output : outputs) {
    if (minds_chaos && IsChaotic(output.errors))
      result.doubts.push_back(ChaosDoubt(output, options.cure));
    if (output.accuracy && output.accuracy->spoilt > 0)
      result.doubts.push_back(fmt::format("in bf16, {} of the values of {} are no longer finite",
                                          output.accuracy->spoilt, output.name));
  }
  const auto wrong = std::ranges::find_if(outputs, is_wrong);
  return wrong == outputs.end() ? std::nullopt : std::optional(BlameOutput(model, *wrong));
}

}  // namespace netparity
