#include "jobs/judge.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/candidates/candidates.h"
#include "check/check.h"
#include "check/reduce/reduce.h"
#include "formats/file_names.h"
#include "graph/error.h"
#include "jobs/onnx_copy.h"

namespace netparity::jobs {
namespace {

CheckResult JudgeCommand(const Job& job, const ExternalRuntime& runtime,
                         const CheckOptions& options) {
  const OnnxCopy copy(job);
  CheckResult result = {.verdict = Verdict::kInconclusive};
  size_t run = 0;
  for (; run < copy.input_sets().size(); ++run) {
    const NamedTensors& inputs = copy.input_sets()[run];
    CheckOptions on_these = options;
    on_these.inputs.given = inputs;
    const Runner command = [&](const NamedTensors& /*same*/) {
      NamedTensors outputs = runtime.Run(copy.path(), WithShortNames(inputs));
      for (const auto& [name, value] : job.model.graph.outputs()) {
        if (auto output = outputs.extract(ShortName(name))) outputs.emplace(name, output.mapped());
      }
      return outputs;
    };
    CheckResult latest = CheckRunner(job.model.graph, command, on_these);
    if (latest.blame || result.verdict == Verdict::kInconclusive) result = std::move(latest);
    result.runs = static_cast<int>(run + 1);
    if (result.blame) break;
  }
  if (!result.blame) return result;
  // Another runtime shows no inner value, so the fault is found by taking nodes away.
  const TemporaryFolder scratch;
  if (const std::optional<std::string_view> missing = runtime.MissingPlaceholder()) {
    std::string& detail = result.blame->detail;
    detail += fmt::format(
        "{}the fault may lie in any node up to this output: a command without {} cannot be given "
        "parts of the model, so it cannot narrow a fault down or reduce it",
        detail.empty() ? "" : "; ", *missing);
  } else if (const auto reduction = ReduceFile(copy.path(), WithShortNames(copy.input_sets()[run]),
                                               CheckWith(runtime, options),
                                               scratch.path() / "model.onnx", options.progress)) {
    const std::vector<std::string> nodes = copy.ModelNodes(reduction->nodes);
    if (!nodes.empty()) result.blame->site.nodes = nodes;
  }
  result.Conclude();
  return result;
}

}  // namespace

CheckOptions CheckOptionsOf(const Job& job) {
  CheckOptions options = {.inputs = job.inputs,
                          .tolerance = job.request.tolerance,
                          .progress = job.request.begin_progress()};
  if (job.candidate) {
    options.cure =
        "try other inputs, or an earlier value that both files name with --output; an untrained "
        "model needs live weights before the candidate is made from it (see docs/cli.md)";
  } else if (job.request.live_weights) {
    options.cure = "try other inputs, or an earlier value with --output";
  }
  return options;
}

CheckResult Judge(Job& job, int most_runs) {
  CheckOptions options = CheckOptionsOf(job);
  options.most_runs = most_runs;
  if (const ExternalRuntime* runtime = job.request.other_runtime())
    return JudgeCommand(job, *runtime, options);
  if (!job.plan) CompileJob(job);
  return WithContext(job.name, [&] {
    return job.candidate ? CheckGraph(job.model.graph, job.candidate->graph, job.plan, options)
                         : Check(job.model.graph, job.plan, options);
  });
}

CheckedJob CheckThenTime(const Request& request, double seconds, bool profile) {
  CheckedJob checked = {LoadJob(request)};
  checked.result = Judge(checked.job);
  if (checked.result.blame || request.candidate_name()) return checked;
  const Graph& graph = checked.job.model.graph;
  const NamedTensors inputs = MakeInputs(graph, checked.job.inputs);
  checked.timing = TimeAgainstEager(graph, checked.job.plan, inputs, seconds);
  if (profile) checked.profile = Profile(checked.job.plan, inputs, seconds / 3);
  return checked;
}

}  // namespace netparity::jobs
