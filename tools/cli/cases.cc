#include "tools/cli/cases.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <optional>
#include <string>

#include "check/candidates.h"
#include "formats/onnx/export.h"
#include "formats/onnx/import.h"
#include "graph/error.h"
#include "graph/extract.h"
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
  if (flags.candidate_command) add("--candidate-cmd", *flags.candidate_command);
  if (flags.backend) add("--backend", *flags.backend);
  if (flags.passes) add("--passes", fmt::format("{}", fmt::join(*flags.passes, ",")));
  for (const std::string& pass : flags.disabled_passes) add("--disable-pass", pass);
  if (flags.training) words.emplace_back("--training");
  if (flags.isa) add("--isa", *flags.isa);
  if (flags.threads) add("--threads", *flags.threads);
  if (flags.atol) add("--atol", *flags.atol);
  if (flags.rtol) add("--rtol", *flags.rtol);
  add("--seed", flags.seed);
  return fmt::format("{}", fmt::join(words, " "));
}

std::optional<Reduction> ReducePair(const Job& job, const CheckOptions& options,
                                    const fs::path& folder) {
  const Graph& model = job.model.graph;
  const auto save_if_failing = [&](const Graph& ours, const Graph& theirs,
                                   const NamedTensors& inputs) -> std::optional<Reduction> {
    onnx::ExportModel(ours, folder / "model.onnx");
    onnx::ExportModel(theirs, folder / "candidate.onnx");
    const Model saved = onnx::ImportModel(folder / "model.onnx", {.input_values = inputs});
    const Graph candidate = LoadCandidate(folder / "candidate.onnx", saved);
    const std::optional<Failure> failure = FailureOf([&] {
      return CheckGraph(saved.graph, candidate, Compile(candidate, job.compile),
                        {{.given = inputs, .seed = job.inputs.seed}, options.tolerance});
    });
    if (!failure) return std::nullopt;
    return Reduction{*failure, SourcesOf(ComputedNodes(ours)),
                     SourcesOf(ComputedNodes(model)).size(), inputs};
  };
  const NamedTensors inputs = MakeInputs(model, job.inputs);
  if (const std::optional<PartingPair> pair = CutOutParting(model, *job.candidate, inputs)) {
    if (std::optional<Reduction> reduction =
            save_if_failing(pair->model, pair->candidate, pair->inputs))
      return reduction;
  }
  return save_if_failing(model, *job.candidate, inputs);
}

std::optional<Reduction> ReduceModel(const Flags& flags, const Job& job,
                                     const CheckOptions& options, const fs::path& folder) {
  const OnnxCopy copy(flags, job);
  const FileCheck check = flags.candidate_command ? CheckWith(ChosenRuntime(flags), options)
                                                  : CheckWith(job.compile, options);
  for (const NamedTensors& inputs : copy.input_sets()) {
    if (auto reduction =
            ReduceFile(copy.path(), inputs, check, folder / "model.onnx", options.progress))
      return reduction;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Reduction> SaveReducedCase(const Flags& flags, const Job& job,
                                         const fs::path& folder) {
  const CheckOptions options = ChosenCheckOptions(flags, job.inputs);
  const TemporaryFolder scratch;
  std::optional<Reduction> reduction = job.candidate
                                           ? ReducePair(job, options, scratch.path())
                                           : ReduceModel(flags, job, options, scratch.path());
  if (!reduction) return std::nullopt;
  WriteFolder(folder, [&](const fs::path& staging) {
    fs::copy(scratch.path(), staging);
    CompleteCase(staging, reduction->inputs, reduction->failure,
                 CaseCommand(flags, folder, !reduction->inputs.empty()));
  });
  return reduction;
}

}  // namespace netparity::cli
