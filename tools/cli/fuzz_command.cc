#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/generator/generator.h"
#include "formats/npy/collections.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "tools/cli/cases.h"
#include "tools/cli/commands.h"
#include "tools/cli/progress.h"
#include "tools/cli/reports.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

namespace fs = std::filesystem;

// The graph as it was generated, and its reduction if the failure survives saving as ONNX.
void SaveFailure(const Flags& flags, const Job& job, const fs::path& folder) {
  WriteFile(folder / "whole" / "graph.txt", PrintGraph(job.model.graph));
  WriteNpyFolder(folder / "whole" / "inputs", job.inputs.given);
  try {
    SaveReducedCase(flags, job, folder);
  } catch (const Error& error) {
    PrintLine(fmt::format("note: {} is not reduced: {}", job.name, error.what()), stderr);
  }
}

// Adds the outcome to the tally.
std::optional<Failure> Try(const Flags& flags, Job& job, FuzzTally& tally) {
  try {
    return FailureOf([&] {
      CheckResult result = Judge(flags, job, /*most_runs=*/1);
      if (!result.blame)
        ++(result.verdict == Verdict::kEquivalent ? tally.equivalent : tally.inconclusive);
      for (size_t i = 0; job.plan && i < job.plan->decisions.size(); ++i) {
        const Decision& decision = job.plan->decisions[i];
        ++(decision.fired() ? tally.passes[decision.pass].fired
                            : tally.passes[decision.pass].declined);
      }
      return result;
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnsupported) throw;
    ++tally.unsupported;
    return std::nullopt;
  }
}

void PrintTally(const FuzzTally& tally) {
  std::vector<Row> rows = {{"pass", "fired", "declined"}};
  for (const auto& [pass, counts] : tally.passes)
    rows.push_back({pass, std::to_string(counts.fired), std::to_string(counts.declined)});
  if (rows.size() > 1) PrintTable(rows);
  PrintLine(fmt::format("{} equivalent, {} agreed but inconclusive, {} unsupported, {} failed",
                        tally.equivalent, tally.inconclusive, tally.unsupported,
                        tally.failures.size()));
}

}  // namespace

ExitStatus FuzzCommand(const Flags& flags) {
  // One fault tends to show in many graphs, and reducing is slow.
  constexpr size_t kMostFailures = 10;
  const CompileOptions compile = Configure(flags);
  FuzzTally tally;
  for (const Pass* pass :
       flags.candidate_command ? std::vector<const Pass*>() : ChoosePasses(compile.rewrite))
    tally.passes[pass->name];
  {
    const Progress progress = TerminalProgress();
    for (int64_t index = 0; index < flags.count && tally.failures.size() < kMostFailures; ++index) {
      progress("checking graphs", static_cast<double>(index) / static_cast<double>(flags.count));
      Random random(flags.seed, index);
      GeneratedGraph generated = GenerateGraph(RandomChoices(random));
      Job job = {.name = fmt::format("graph {}", index),
                 .model = {std::move(generated.graph), generated.inputs},
                 .inputs = {.given = generated.inputs, .seed = flags.seed},
                 .candidate_name = flags.candidate_command,
                 .compile = compile};
      const std::optional<Failure> failure = Try(flags, job, tally);
      if (!failure) continue;
      const fs::path folder = fs::path(flags.outputs.empty() ? "fuzz_cases" : flags.outputs) /
                              fmt::format("{}-{}", flags.seed, index);
      PrintLine(fmt::format("{}: {}; saved in {}", job.name,
                            failure->reasons[0].substr(0, failure->reasons[0].find('\n')),
                            folder.string()));
      SaveFailure(flags, job, folder);
      tally.failures.emplace_back(folder, *failure);
    }
  }
  PrintTally(tally);
  if (flags.json) WriteFile(*flags.json, FuzzJson(flags.seed, tally));
  if (tally.failures.empty()) return tally.equivalent > 0 ? kDone : kUnsupportedOrInconclusive;
  const auto is_mismatch = [](const auto& entry) { return !entry.second.nodes.empty(); };
  return std::ranges::any_of(tally.failures, is_mismatch) ? kMismatch : kBackendFailed;
}

}  // namespace netparity::cli
