#include "check/exports/export_contest.h"

#include <cmath>

#include "check/questions/evidence.h"
#include "check/search/judge/export_referee.h"
#include "check/search/judge/referee.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

// With the exact values in the places that the original leaves open.
Tensor Settled(const Tensor& values, const Tensor& usual, const Tensor& exact, DType dtype) {
  if (usual.dtype() != DType::kF64) return values.ConvertedTo(dtype);
  Tensor settled = values.ConvertedTo(DType::kF64).Clone();
  for (int64_t i = 0; i < usual.size(); ++i) {
    if (usual.At(i) == search::kLeftOpen) settled.mutable_values<double>()[i] = exact.At(i);
  }
  return settled.ConvertedTo(dtype);
}

// For outputs that the referee has let pass.
void AddOutputs(const NamedTensors& got, const NamedTensors& usual, const NamedTensors& truth,
                const CheckOptions& options, CheckResult& result) {
  for (const auto& [name, exact] : truth) {
    if (usual.at(name).shape() != exact.shape() || got.at(name).shape() != exact.shape()) {
      result.doubts.push_back(
          fmt::format("rounding decides the shape of {}; {}", name, options.cure));
      continue;
    }
    const DType dtype = got.at(name).dtype();
    const Tensor theirs = Settled(got.at(name), usual.at(name), exact, dtype);
    const Tensor reference = Settled(usual.at(name), usual.at(name), exact, dtype);
    const Tensor wide = exact.ConvertedTo(IsFloat(dtype) ? DType::kF64 : dtype);
    OutputResult& output = result.outputs.emplace_back(name, theirs.type());
    output.errors.Add(theirs, reference, wide);
    output.comparison = options.tolerance ? CompareAllClose(theirs, reference, *options.tolerance)
                                          : output.errors.Judge();
    // A file may round more than the module does. Only past this can that hide a fault.
    if (!output.comparison.agrees())
      output.comparison = CompareWithin(theirs, wide, kChaotic * LargestValue(wide));
    if (!options.tolerance && (IsChaotic(output.errors) || !output.comparison.agrees()))
      result.doubts.push_back(
          fmt::format("rounding decides too much of {}; {}", name, options.cure));
  }
}

CheckResult CheckExport(const Graph& file, const search::OriginalRunner& original,
                        const CheckOptions& options) {
  CheckResult result = {.runs = 1};
  const NamedTensors inputs = MakeInputs(file, options.inputs);
  const std::optional<NamedTensors> truth = original(inputs, /*exact=*/true);
  const std::optional<NamedTensors> usual = original(inputs, /*exact=*/false);
  if (!truth || !usual) {
    result.doubts.emplace_back("the module refuses the inputs; give others");
    result.Conclude();
    return result;
  }
  search::Budget unlimited;
  const search::Rules rules = {
      .scales = search::MeasureScales(*truth),
      .tolerance = options.tolerance,
      .original = [&](const NamedTensors& /*same*/, bool exact) { return exact ? truth : usual; }};
  if (const std::optional<search::Difference> difference =
          search::Referee(file, nullptr, nullptr, rules, unlimited).Try(inputs)) {
    const Value output = file.FindOutput(difference->output).value_or(file.outputs()[0].value);
    result.blame = {
        .culprit = Culprit::kCandidate,
        .site = {output.producer().sources(), difference->output, difference->comparison},
        .detail = difference->detail};
  } else {
    AddOutputs(Evaluate(file, inputs), *usual, *truth, options, result);
    Evidence evidence(file, options);
    evidence.Add(Evaluate(file, inputs, Precision::kFloat64));
    if (const std::optional<std::string> doubt = evidence.Doubt(inputs))
      result.doubts.push_back(*doubt);
  }
  result.Conclude();
  return result;
}

}  // namespace

search::Contest ExportContest(const Graph& file, const std::shared_ptr<const Original>& original,
                              const CheckOptions& options) {
  search::Contest contest = {.model = file.Clone(), .inputs = options.inputs};
  contest.aliases = original->description().parameters;
  contest.original = std::bind_front(&Original::Run, original);
  contest.suggest = std::bind_front(&Original::Suggest, original);
  contest.check = [kept = std::make_shared<const Graph>(file.Clone()), run = contest.original,
                   options](const InputOptions& inputs) {
    CheckOptions on_these = options;
    on_these.inputs = inputs;
    return CheckExport(*kept, run, on_these);
  };
  for (const std::string& name : original->description().missing_outputs) {
    contest.objections.push_back({Blame{.culprit = Culprit::kCandidate,
                                        .site = {.value = name, .comparison = {INFINITY}},
                                        .detail = fmt::format("the output {} is missing", name)}});
  }
  return contest;
}

}  // namespace netparity
