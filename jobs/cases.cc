#include "jobs/cases.h"

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/candidates/candidates.h"
#include "check/search/search.h"
#include "formats/file_names.h"
#include "formats/onnx/export/export.h"
#include "formats/onnx/import.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "jobs/destinations.h"
#include "jobs/judge.h"
#include "jobs/onnx_copy.h"
#include "jobs/trial.h"
#include "models/candidate.h"
#include "models/load.h"

namespace netparity::jobs {
namespace {

namespace fs = std::filesystem;

// The command that checks a case in that folder, compiled or run as this job is.
std::string CaseCommand(const Request& request, const fs::path& folder, bool has_inputs) {
  std::vector<std::string> words = {"netparity", "check",
                                    ShellQuoted((folder / "model.onnx").string())};
  const auto add = [&](const char* flag, const auto& value) {
    words.insert(words.end(), {flag, ShellQuoted(fmt::format("{}", value))});
  };
  if (request.other_model() != nullptr)
    words.push_back(ShellQuoted((folder / "candidate.onnx").string()));
  if (has_inputs) add("--inputs", (folder / "inputs").string());
  for (const std::string& word : request.case_flags) words.push_back(ShellQuoted(word));
  add("--seed", request.inputs.seed);
  return fmt::format("{}", fmt::join(words, " "));
}

// What shows the fault with the other tool alone. If the command runs a Python script, the case
// gets a copy of that, since whoever reads a report does not have ours.
void AddScript(const std::string& command, const fs::path& folder) {
  constexpr std::string_view kScript =
#include "jobs/show.py.inc"
      ;
  const std::vector<std::string> words = absl::StrSplit(command, ' ');
  std::string portable = command;
  for (auto word = words.end(); word != words.begin();) {
    --word;
    std::error_code error;
    if (!word->ends_with(".py") || !fs::is_regular_file(*word, error)) continue;
    WriteFile(folder / "tool.py", ReadFile(*word));
    portable = fmt::format("python3 tool.py {}", fmt::join(word + 1, words.end(), " "));
    break;
  }
  WriteFile(folder / "command.txt", portable + "\n");
  WriteFile(folder / "show.py", kScript);
}

std::optional<Reduction> ReducePair(const Job& job, const CheckOptions& options,
                                    const fs::path& folder) {
  const Graph& model = job.model.graph;
  const auto save_if_failing = [&](const Graph& ours, const Graph& theirs,
                                   const NamedTensors& given) -> std::optional<Reduction> {
    const NamedTensors inputs = WithShortNames(given);
    onnx::ExportModel(ours, folder / "model.onnx", onnx::Naming::kShort);
    onnx::ExportModel(theirs, folder / "candidate.onnx", onnx::Naming::kShort);
    const Model saved = onnx::ImportModel(folder / "model.onnx", {.input_values = inputs});
    const Graph candidate = LoadCandidate(folder / "candidate.onnx", saved).graph;
    const std::optional<Failure> failure = FailureOf([&] {
      // The case's inputs are all given, so the search only judges each element of them.
      const auto compile = [&] { return CompileLike(job, candidate, inputs); };
      const CheckOptions on_given = {{.given = inputs, .seed = job.inputs.seed}, options.tolerance};
      return search::Search(
          search::FileContest(saved.graph, candidate, compile,
                              job.compile.rewrite.backend == kReferenceBackend, on_given),
          search::Opponent::kFile,
          {.effort = job.request.search_effort, .tolerance = options.tolerance});
    });
    if (!failure) return std::nullopt;
    return Reduction{*failure, SourcesOf(ComputedNodes(ours)),
                     SourcesOf(ComputedNodes(model)).size(), inputs};
  };
  const NamedTensors inputs = MakeInputs(model, options.inputs);
  if (const std::optional<PartingPair> pair = CutOutParting(model, job.candidate->graph, inputs)) {
    if (std::optional<Reduction> reduction =
            save_if_failing(pair->model, pair->candidate, pair->inputs))
      return reduction;
  }
  return save_if_failing(model, job.candidate->graph, inputs);
}

std::optional<Reduction> ReduceModel(const Job& job, const CheckOptions& options,
                                     const fs::path& folder) {
  const OnnxCopy copy(job);
  const Compiler compile = [&](const Model& part) {
    return CompileLike(job, part.graph, part.inputs);
  };
  const ExternalRuntime* runtime = job.request.other_runtime();
  const FileCheck check =
      runtime != nullptr ? CheckWith(*runtime, options) : CheckWith(compile, options);
  for (const NamedTensors& inputs : copy.InputSets(options.inputs)) {
    if (auto reduction = ReduceFile(copy.path(), WithShortNames(inputs), check,
                                    folder / "model.onnx", options.progress))
      return reduction;
  }
  return std::nullopt;
}

// Moves the job to the sizes and inputs on which the search finds a fault. False if it finds none.
bool MoveToWitness(Job& job) {
  const CheckResult result = Judge(job);
  if (!result.blame) return false;
  const Finding& finding = result.findings.at(0);
  if (finding.sizes.empty() && !result.decoder_trials.empty())
    FailUnsupported(
        "{}: the fault shows only between two calls, so there is no smaller case; `check "
        "--witness` saves the wrong one",
        job.name);
  ByName<Shape> overrides;
  for (const Declaration& input : job.sources->model.interface.overridable) {
    if (finding.witness.contains(input.name))
      overrides.emplace(input.name, finding.witness.at(input.name).shape());
  }
  job = Resized(job, finding.sizes, overrides, {finding.witness});
  if (job.refusal || finding.blame.site.nodes.empty())
    FailUnsupported("{}: the fault shows before anything runs, so there is no smaller case; {}",
                    job.name, finding.blame.detail);
  for (const Value input : job.model.graph.inputs())
    job.inputs.given[input.name()] = finding.witness.at(input.name());
  return true;
}

std::optional<Reduction> SearchAndReduce(Job& job, const fs::path& scratch) {
  // An accepted finding may show on ordinary inputs too.
  const bool tries_ordinary = !job.refusal && job.sources->assumptions.accepted.empty();
  std::optional<Reduction> reduction = tries_ordinary ? ReduceInto(job, scratch) : std::nullopt;
  if (!reduction && (job.request.search_effort > 0 || !tries_ordinary) && MoveToWitness(job))
    reduction = ReduceInto(job, scratch);
  return reduction;
}

}  // namespace

std::optional<Reduction> ReduceInto(const Job& job, const fs::path& scratch) {
  CheckOptions options = CheckOptionsOf(job);
  options.inputs = OrdinaryInputsOf(job);
  return job.candidate ? ReducePair(job, options, scratch) : ReduceModel(job, options, scratch);
}

void SaveCase(const Request& request, const Reduction& reduction, const fs::path& scratch,
              const fs::path& folder) {
  WriteFolder(folder, [&](const fs::path& staging) {
    fs::copy(scratch, staging);
    Failure failure = reduction.failure;
    if (!reduction.passes.empty())
      failure.reasons.push_back(
          fmt::format("it is right without {}", fmt::join(reduction.passes, ", ")));
    CompleteCase(staging, reduction.inputs, failure,
                 CaseCommand(request, folder, !reduction.inputs.empty()));
    if (request.optimizer() != nullptr || request.other_runtime() != nullptr)
      AddScript(request.candidate_name().value(), staging);
  });
}

ReducedJob ReduceToCase(const Request& request, const fs::path& folder) {
  for (const char* name : {"model.onnx", "candidate.onnx", "inputs", "expected", "README.txt",
                           "show.py", "tool.py", "command.txt"}) {
    std::error_code error;
    RequireSparesSources(request, "-o", folder / name);
    Require(IsCase(folder) || !fs::exists(folder / name, error),
            "-o would overwrite {}, which is no part of an earlier case; give it another folder",
            (folder / name).string());
  }
  RequireAnyModelRuns(request, "reduce");
  Request loaded = request;
  if (request.optimizer() != nullptr) loaded.candidate = OwnRewrite();
  Job job = LoadJob(loaded);
  const TemporaryFolder scratch;
  std::optional<Reduction> reduction;
  if (request.optimizer() == nullptr) {
    reduction = SearchAndReduce(job, scratch.path());
  } else if (const Trial trial = TryModel(request); trial.failure) {
    reduction = ReduceTrial(request, trial, scratch.path());
    job.request = request;
  }
  if (!reduction)
    FailUnsupported("{}: there is nothing to reduce, for it does not fail{}", job.name,
                    OnnxFileOf(job.name) ? "" : " once saved as ONNX");
  SaveCase(request, *reduction, scratch.path(), folder);
  return {std::move(job), *std::move(reduction)};
}

}  // namespace netparity::jobs
