#include "tools/cli/cases.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <optional>
#include <string>

#include "check/candidates/candidates.h"
#include "formats/file_names.h"
#include "formats/onnx/export/export.h"
#include "formats/onnx/import.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "models/load.h"

namespace netparity::cli {
namespace {

namespace fs = std::filesystem;

// The command that checks a case in that folder, compiled or run as this job is.
std::string CaseCommand(const Flags& flags, const fs::path& folder, bool has_inputs) {
  Words words = {"netparity", "check", ShellQuoted((folder / "model.onnx").string())};
  const auto add = [&](const char* flag, const auto& value) {
    words.insert(words.end(), {flag, ShellQuoted(fmt::format("{}", value))});
  };
  if (flags.candidate) words.push_back(ShellQuoted((folder / "candidate.onnx").string()));
  if (has_inputs) add("--inputs", (folder / "inputs").string());
  for (const std::string& word : flags.method) words.push_back(ShellQuoted(word));
  add("--seed", flags.seed);
  return fmt::format("{}", fmt::join(words, " "));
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
      return CheckGraph(saved.graph, candidate, CompileLike(job, candidate, inputs),
                        {{.given = inputs, .seed = job.inputs.seed}, options.tolerance});
    });
    if (!failure) return std::nullopt;
    return Reduction{*failure, SourcesOf(ComputedNodes(ours)),
                     SourcesOf(ComputedNodes(model)).size(), inputs};
  };
  const NamedTensors inputs = MakeInputs(model, job.inputs);
  if (const std::optional<PartingPair> pair = CutOutParting(model, job.candidate->graph, inputs)) {
    if (std::optional<Reduction> reduction =
            save_if_failing(pair->model, pair->candidate, pair->inputs))
      return reduction;
  }
  return save_if_failing(model, job.candidate->graph, inputs);
}

std::optional<Reduction> ReduceModel(const Flags& flags, const Job& job,
                                     const CheckOptions& options, const fs::path& folder) {
  const OnnxCopy copy(flags, job);
  const Compiler compile = [&](const Model& part) {
    return CompileLike(job, part.graph, part.inputs);
  };
  const FileCheck check = flags.candidate_command ? CheckWith(ChosenRuntime(flags), options)
                                                  : CheckWith(compile, options);
  for (const NamedTensors& inputs : copy.input_sets()) {
    if (auto reduction = ReduceFile(copy.path(), WithShortNames(inputs), check,
                                    folder / "model.onnx", options.progress))
      return reduction;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Reduction> ReduceInto(const Flags& flags, const Job& job, const fs::path& scratch) {
  const CheckOptions options = ChosenCheckOptions(flags, job.inputs);
  return job.candidate ? ReducePair(job, options, scratch)
                       : ReduceModel(flags, job, options, scratch);
}

void SaveCase(const Flags& flags, const Reduction& reduction, const fs::path& scratch,
              const fs::path& folder) {
  WriteFolder(folder, [&](const fs::path& staging) {
    fs::copy(scratch, staging);
    CompleteCase(staging, reduction.inputs, reduction.failure,
                 CaseCommand(flags, folder, !reduction.inputs.empty()));
  });
}

}  // namespace netparity::cli
