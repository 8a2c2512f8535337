#include "jobs/command_contest.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "check/candidates/candidates.h"
#include "check/candidates/shown_codes.h"
#include "check/reduce/reduce.h"
#include "formats/file_names.h"
#include "formats/onnx/import.h"
#include "formats/onnx/more_outputs.h"
#include "graph/analysis/codes.h"
#include "graph/error.h"
#include "jobs/onnx_copy.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::jobs {
namespace {

NamedTensors WithoutNan(NamedTensors tensors) {
  for (auto& [name, tensor] : tensors) {
    if (!IsFloat(tensor.dtype())) continue;
    Tensor wide = tensor.ConvertedTo(DType::kF64).Clone();
    std::ranges::replace_if(
        wide.mutable_values<double>(), [](double x) { return std::isnan(x); }, 0.5);
    tensor = wide.ConvertedTo(tensor.dtype());
  }
  return tensors;
}

// ONNX does not say what these operators make of NaN, and runtimes document ways of their own.
bool IsWayWithNan(const Reduction& reduction, const std::filesystem::path& file,
                  const FileCheck& check) {
  constexpr auto kChoosers = std::to_array<std::string_view>(
      {"ArgMax", "ArgMin", "Clip", "GlobalMaxPool", "Hardmax", "Max", "MaxPool", "Min", "ReduceMax",
       "ReduceMin", "Relu", "TopK"});
  const NamedTensors finite = WithoutNan(reduction.inputs);
  return finite != reduction.inputs && std::ranges::includes(kChoosers, reduction.operators) &&
         !FailureOf([&] { return check(onnx::ImportModel(file, {.input_values = finite}), file); });
}

// The model's outputs, if each node that may do so rounds each block of its input to int8.
NamedTensors WithRoundedBlocks(const Model& model, const NamedTensors& inputs) {
  return EvaluateWith(
      model.graph, inputs, Precision::kDeclared, [&](const Node& node, Tensors operands) {
        const auto permit = model.may_round.find(node.sources().back());
        if (permit == model.may_round.end() || !node.Is<Linear>())
          return EvaluateOp(node.op(), operands);
        operands[0] = operands[0].Clone();
        const int64_t depth = operands[0].shape().back();
        for (std::span rest = operands[0].mutable_values<float>(); !rest.empty();) {
          const std::span block =
              rest.first(std::min(permit->second, ((std::ssize(rest) - 1) % depth) + 1));
          const float step =
              std::abs(std::ranges::max(block, {}, [](float value) { return std::abs(value); })) /
              127;
          for (float& value : block) value = step > 0 ? std::nearbyint(value / step) * step : 0;
          rest = rest.subspan(block.size());
        }
        return EvaluateOp(node.op(), operands);
      });
}

class Command {
 public:
  explicit Command(const Job& job) : job_(&job), runtime_(job.request.other_runtime()), copy_(job) {
    if (!HasQuantizers(job.model.graph) || job.request.tolerance || runtime_->MissingPlaceholder())
      return;
    const std::filesystem::path path = with_codes_.emplace().path() / "model.onnx";
    if (onnx::CopyWithMoreOutputs(copy_.path(), ValuesToShow(job.model.graph), path).empty())
      with_codes_.reset();
  }

  NamedTensors Run(const NamedTensors& inputs, bool shows_codes = false) const {
    NamedTensors outputs = runtime_->Run(
        shows_codes && with_codes_ ? with_codes_->path() / "model.onnx" : copy_.path(),
        WithShortNames(InOuterTypes(job_->model.graph.narrow_types(), copy_.Completed(inputs))));
    for (auto& [name, output] : outputs) output = output.ConvertedTo(WideType(output.dtype()));
    for (const auto& [name, value] : job_->model.graph.outputs()) {
      if (auto output = outputs.extract(ShortName(name))) outputs.emplace(name, output.mapped());
    }
    return outputs;
  }

  CheckResult Check(const CheckOptions& options) const {
    CheckResult result = {.verdict = Verdict::kInconclusive};
    std::vector<NamedTensors> sets = copy_.InputSets(options.inputs);
    sets.resize(std::min<size_t>(sets.size(), options.most_runs));
    std::vector<std::string> notes;
    for (size_t run = 0; run < sets.size() && !result.blame; ++run) {
      CheckOptions on_these = options;
      const NamedTensors& inputs = on_these.inputs.given = sets[run];
      const bool judges_codes = HasQuantizers(job_->model.graph) && !options.tolerance;
      CheckResult latest =
          judges_codes ? CheckCodes(inputs, on_these) : CheckOutputs(inputs, on_these, notes);
      if (latest.blame && !judges_codes && Narrow(inputs, options, *latest.blame)) {
        notes = {fmt::format("at {}, the runtime has its own way with NaN, which ONNX leaves open",
                             fmt::join(latest.blame->site.nodes, ", "))};
        // That may have hidden a real fault, which these inputs would show.
        if (WithoutNan(inputs) != inputs) sets.push_back(WithoutNan(inputs));
        latest.blame.reset();
        latest.doubts.push_back(notes[0]);
      }
      latest.Conclude();
      if (latest.blame || result.verdict == Verdict::kInconclusive) result = std::move(latest);
      result.runs = static_cast<int>(run + 1);
    }
    result.search.notes = notes;
    return result;
  }

 private:
  CheckResult CheckCodes(const NamedTensors& inputs, const CheckOptions& options) const {
    const Graph& model = job_->model.graph;
    const NamedTensors shown = Run(inputs, /*shows_codes=*/true);
    CheckResult result = CheckShownCodes(model, inputs, shown, options);
    if (result.blame || !with_codes_) return result;
    if (std::optional<std::string> doubt = DoubtOfPlainRun(model, inputs, shown, Run(inputs)))
      result.doubts.push_back(*std::move(doubt));
    return result;
  }

  CheckResult CheckOutputs(const NamedTensors& inputs, const CheckOptions& options,
                           std::vector<std::string>& notes) const {
    const Model& model = job_->model;
    const Runner runner = [got = Run(inputs)](const NamedTensors& /*same*/) { return got; };
    CheckResult exact = CheckRunner(model.graph, runner, options);
    if (!exact.blame || model.may_round.empty()) return exact;
    CheckResult loose = {.runs = 1};
    loose.blame =
        CompareOutputs(model.graph, runner, options, loose,
                       [&](const NamedTensors& given) { return WithRoundedBlocks(model, given); });
    for (OutputResult& output : loose.outputs) output.accuracy.reset();
    notes = {
        "the runtime rounds the inputs of MatMulNBits to int8, as accuracy_level 4 permits, so its "
        "outputs get the bound that such rounding gives"};
    return loose;
  }

  // Another runtime shows no inner value, so the fault is found by taking nodes away.
  // Gives whether it is only the runtime's way with NaN.
  bool Narrow(const NamedTensors& inputs, const CheckOptions& options, Blame& blame) const {
    if (const std::optional<std::string_view> missing = runtime_->MissingPlaceholder()) {
      blame.detail += fmt::format(
          "{}the fault may lie in any node up to this output: a command without {} cannot be given "
          "parts of the model, so it cannot narrow a fault down or reduce it",
          blame.detail.empty() ? "" : "; ", *missing);
      return false;
    }
    const TemporaryFolder scratch;
    const std::optional<Reduction> reduction =
        ReduceFile(copy_.path(), WithShortNames(inputs), CheckWith(*runtime_, options),
                   scratch.path() / "model.onnx", options.progress);
    if (!reduction) return false;
    const std::vector<std::string> nodes = copy_.ModelNodes(reduction->nodes);
    if (!nodes.empty()) blame.site.nodes = nodes;
    return IsWayWithNan(*reduction, scratch.path() / "model.onnx", CheckWith(*runtime_, options));
  }

  const Job* job_;
  const ExternalRuntime* runtime_;
  OnnxCopy copy_;
  // Holds the model with its codes as outputs too.
  std::optional<TemporaryFolder> with_codes_;
};

}  // namespace

search::Contest CommandContest(const Job& job, const CheckOptions& options) {
  const auto command = std::make_shared<const Command>(job);
  search::Contest contest = {.model = job.model.graph.Clone(), .inputs = options.inputs};
  contest.check = [=](const InputOptions& inputs) {
    CheckOptions on_these = options;
    on_these.inputs = inputs;
    return command->Check(on_these);
  };
  if (job.request.other_runtime()->command.find("{inputs}") == std::string::npos) return contest;
  contest.has_loose_outputs = !job.model.may_round.empty();
  contest.run = [=](const NamedTensors& inputs) {
    try {
      return command->Run(inputs);
    } catch (const CommandTimeout& error) {
      // Being slow on a large input is no wrong result.
      FailUnsupported("{}", error.what());
    }
  };
  return contest;
}

}  // namespace netparity::jobs
