#include "jobs/command_contest.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <memory>
#include <ranges>

#include "check/candidates/candidates.h"
#include "check/reduce/reduce.h"
#include "formats/file_names.h"
#include "graph/error.h"
#include "jobs/onnx_copy.h"

namespace netparity::jobs {
namespace {

bool HoldsNan(const Tensor& tensor) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (std::isnan(tensor.At(i))) return true;
  }
  return false;
}

// ONNX does not say what these make of NaN, and runtimes document ways of their own.
bool IsWayWithNan(const Reduction& reduction) {
  constexpr auto kChoosers =
      std::to_array<std::string_view>({"ArgMax", "Clip", "GlobalMaxPool", "Max", "MaxPool", "Min",
                                       "ReduceMax", "ReduceMin", "Relu"});
  return std::ranges::any_of(std::views::values(reduction.inputs), HoldsNan) &&
         std::ranges::includes(kChoosers, reduction.operators);
}

class Command {
 public:
  explicit Command(const Job& job)
      : job_(&job), runtime_(job.request.other_runtime()), copy_(job) {}

  NamedTensors Run(const NamedTensors& inputs) const {
    NamedTensors outputs = runtime_->Run(copy_.path(), WithShortNames(copy_.Completed(inputs)));
    for (const auto& [name, value] : job_->model.graph.outputs()) {
      if (auto output = outputs.extract(ShortName(name))) outputs.emplace(name, output.mapped());
    }
    return outputs;
  }

  CheckResult Check(const CheckOptions& options) const {
    CheckResult result = {.verdict = Verdict::kInconclusive};
    int runs = 0;
    for (const NamedTensors& inputs : copy_.InputSets(options.inputs)) {
      CheckOptions on_these = options;
      on_these.inputs.given = inputs;
      CheckResult latest = CheckRunner(
          job_->model.graph, [&](const NamedTensors& /*same*/) { return Run(inputs); }, on_these);
      if (latest.blame || result.verdict == Verdict::kInconclusive) result = std::move(latest);
      result.runs = ++runs;
      if (!result.blame) continue;
      Narrow(inputs, options, result);
      result.Conclude();
      break;
    }
    return result;
  }

 private:
  // Another runtime shows no inner value, so the fault is found by taking nodes away.
  void Narrow(const NamedTensors& inputs, const CheckOptions& options, CheckResult& result) const {
    Blame& blame = result.blame.value();
    if (const std::optional<std::string_view> missing = runtime_->MissingPlaceholder()) {
      blame.detail += fmt::format(
          "{}the fault may lie in any node up to this output: a command without {} cannot be given "
          "parts of the model, so it cannot narrow a fault down or reduce it",
          blame.detail.empty() ? "" : "; ", *missing);
      return;
    }
    const TemporaryFolder scratch;
    const std::optional<Reduction> reduction =
        ReduceFile(copy_.path(), WithShortNames(inputs), CheckWith(*runtime_, options),
                   scratch.path() / "model.onnx", options.progress);
    if (!reduction) return;
    const std::vector<std::string> nodes = copy_.ModelNodes(reduction->nodes);
    if (!nodes.empty()) blame.site.nodes = nodes;
    if (job_->request.search_effort == 0 || !IsWayWithNan(*reduction)) return;
    result.search.notes.push_back(
        fmt::format("at {}, the runtime has its own way with NaN, which ONNX leaves open",
                    fmt::join(nodes, ", ")));
    result.blame.reset();
  }

  const Job* job_;
  const ExternalRuntime* runtime_;
  OnnxCopy copy_;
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
