#include "tools/cli/judge.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "check/candidates/candidates.h"
#include "check/check.h"
#include "check/reduce/reduce.h"
#include "formats/file_names.h"
#include "formats/onnx/export/export.h"
#include "formats/onnx/import.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "models/load.h"
#include "models/models.h"
#include "tools/cli/progress.h"

namespace netparity::cli {
namespace {

std::optional<Tolerance> ChosenTolerance(const Flags& flags) {
  if (!flags.atol && !flags.rtol) return std::nullopt;
  // One that is left out has NumPy's default.
  const Tolerance tolerance = {flags.atol.value_or(1e-8), flags.rtol.value_or(1e-5)};
  Require(
      tolerance.atol >= 0 && tolerance.rtol >= 0 && std::isfinite(tolerance.atol + tolerance.rtol),
      "--atol and --rtol must be finite and not negative");
  return tolerance;
}

// Whether a command could name a file after each input and output.
bool HasShortNames(const Model& model) {
  const auto is_short = [](const std::string& name) { return ShortName(name) == name; };
  return std::ranges::all_of(model.graph.inputs(), is_short, &Value::name) &&
         std::ranges::all_of(model.graph.outputs(), is_short, &GraphOutput::name) &&
         std::ranges::all_of(std::views::keys(model.fixed_inputs), is_short);
}

CheckResult JudgeCommand(const Flags& flags, const Job& job, const CheckOptions& options) {
  const OnnxCopy copy(flags, job);
  const ExternalRuntime runtime = ChosenRuntime(flags);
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

std::string RepeatCommand(const Flags& flags) {
  std::string command = "netparity";
  for (const std::string& word : flags.arguments) command += " " + ShellQuoted(word);
  const bool has_seed = std::ranges::any_of(
      flags.arguments, [](const std::string& word) { return word.starts_with("--seed"); });
  return has_seed ? command : fmt::format("{} --seed {}", command, flags.seed);
}

CheckOptions ChosenCheckOptions(const Flags& flags, const InputOptions& inputs) {
  CheckOptions options = {
      .inputs = inputs, .tolerance = ChosenTolerance(flags), .progress = TerminalProgress()};
  const bool is_live = flags.weights ? flags.weights == "live"
                                     : FindBuiltInModel(flags.model) != nullptr &&
                                           flags.command != "bench" && flags.command != "rewrite";
  if (flags.candidate) {
    options.cure =
        "try other inputs, or an earlier value that both files name with --output; an untrained "
        "model needs live weights before the candidate is made from it (see docs/cli.md)";
  } else if (is_live) {
    options.cure = "try other inputs, or an earlier value with --output";
  }
  return options;
}

ExternalRuntime ChosenRuntime(const Flags& flags) {
  const std::string& command = flags.candidate_command.value();
  Require(command.find("{outputs}") != std::string::npos,
          "--candidate-cmd must say where {{outputs}} goes, as in 'run.py {{model}} {{inputs}} "
          "{{outputs}}'");
  return {command, flags.candidate_timeout};
}

void RequireAnyModelRuns(const Flags& flags) {
  const std::optional<std::string_view> missing = ChosenRuntime(flags).MissingPlaceholder();
  Require(!missing,
          "`{}` gives --candidate-cmd models of its own making, so the command must say where {} "
          "goes, as in 'run.py {{model}} {{inputs}} {{outputs}}'",
          flags.command, missing.value_or(""));
}

OnnxCopy::OnnxCopy(const Flags& flags, const Job& job) : model_(&job.model.graph) {
  const size_t input_count = model_->inputs().size();
  const int runs = job.inputs.given.size() < input_count ? RunCount(*model_, {.most_runs = 8}) : 1;
  for (int run = 0; run < runs; ++run) input_sets_.push_back(MakeInputs(*model_, job.inputs, run));
  const std::optional<std::filesystem::path> own =
      flags.model.empty() ? std::nullopt : OnnxFileOf(flags.model);
  // An initializer that was named as an input is none in the file.
  if (own && !job.live_weights && flags.extra_outputs.empty() && HasShortNames(job.model) &&
      onnx::InputNames(*own).size() == input_count + job.model.fixed_inputs.size()) {
    path_ = *own;
    for (NamedTensors& inputs : input_sets_)
      inputs.insert(job.model.fixed_inputs.begin(), job.model.fixed_inputs.end());
  } else {
    path_ = exported_.emplace().path() / "model.onnx";
    onnx::ExportModel(*model_, path_, onnx::Naming::kShort);
  }
}

std::vector<std::string> OnnxCopy::ModelNodes(const std::vector<std::string>& file_nodes) const {
  if (!exported_) return file_nodes;
  std::map<std::string, Nodes> by_name;
  for (const Node* node : ComputedNodes(*model_))
    by_name[fmt::format("{}", fmt::join(node->sources(), "+"))].push_back(node);
  Nodes nodes;
  for (const std::string& name : file_nodes) {
    // A node that took several to spell gave them its name, with #2, #3... behind it.
    const auto found =
        by_name.find(by_name.contains(name) ? name : name.substr(0, name.rfind('#')));
    if (found != by_name.end()) nodes.push_back(found->second[0]);
  }
  return SourcesOf(nodes);
}

CheckResult Judge(const Flags& flags, Job& job, int most_runs) {
  CheckOptions options = ChosenCheckOptions(flags, job.inputs);
  options.most_runs = most_runs;
  if (flags.candidate_command) return JudgeCommand(flags, job, options);
  if (!job.plan) CompileJob(job);
  return WithContext(job.name, [&] {
    return job.candidate ? CheckGraph(job.model.graph, job.candidate->graph, job.plan, options)
                         : Check(job.model.graph, job.plan, options);
  });
}

CheckedJob CheckThenTime(const Flags& flags, Job job, double seconds, bool profile) {
  CheckResult result = Judge(flags, job);
  CheckedJob checked = {std::move(job), std::move(result), RepeatCommand(flags)};
  if (checked.result.blame || checked.job.candidate_name) return checked;
  const Graph& graph = checked.job.model.graph;
  const NamedTensors inputs = MakeInputs(graph, checked.job.inputs);
  checked.timing = TimeAgainstEager(graph, checked.job.plan, inputs, seconds);
  if (profile) checked.profile = Profile(checked.job.plan, inputs, seconds / 3);
  return checked;
}

}  // namespace netparity::cli
