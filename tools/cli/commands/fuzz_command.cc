#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "check/generator/generator.h"
#include "formats/npy/collections.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "tools/cli/cases.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/progress.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

namespace fs = std::filesystem;

// Reduces the failure, and saves it unless an earlier one has the same cause: the same kind of
// failure in the same operators.
void Record(const Flags& flags, const Job& job, const Failure& failure, const fs::path& folder,
            FuzzTally& tally) {
  const TemporaryFolder scratch;
  std::optional<Reduction> reduction;
  try {
    reduction = ReduceInto(flags, job, scratch.path());
  } catch (const Error& error) {
    PrintLine(fmt::format("note: {} is not reduced: {}", job.name, error.what()), stderr);
  }
  for (FuzzTally::Finding& earlier : tally.failures) {
    if (!reduction || earlier.failure.kind != failure.kind ||
        earlier.operators != reduction->operators)
      continue;
    ++earlier.repeats;
    return;
  }
  PrintLine(fmt::format("{}: {}; saved in {}", job.name,
                        failure.reasons[0].substr(0, failure.reasons[0].find('\n')),
                        folder.string()));
  WriteFile(folder / "whole" / "graph.txt", PrintGraph(job.model.graph));
  WriteNpyFolder(folder / "whole" / "inputs", job.inputs.given);
  if (reduction) SaveCase(flags, *reduction, scratch.path(), folder);
  tally.failures.push_back(
      {folder, failure, reduction ? reduction->operators : std::set<std::string>()});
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

int FailureCount(const FuzzTally& tally) {
  int count = 0;
  for (const FuzzTally::Finding& finding : tally.failures) count += 1 + finding.repeats;
  return count;
}

void PrintTally(const FuzzTally& tally) {
  for (const FuzzTally::Finding& finding : tally.failures) {
    if (finding.repeats == 0) continue;
    PrintLine(fmt::format("{} more failed in {} as {} does", finding.repeats,
                          fmt::join(finding.operators, ", "), finding.folder));
  }
  std::vector<Row> rows = {{"pass", "fired", "declined"}};
  for (const auto& [pass, counts] : tally.passes)
    rows.push_back({pass, std::to_string(counts.fired), std::to_string(counts.declined)});
  if (rows.size() > 1) PrintTable(rows);
  PrintLine(fmt::format("{} equivalent, {} agreed but inconclusive, {} unsupported, {} failed",
                        tally.equivalent, tally.inconclusive, tally.unsupported,
                        FailureCount(tally)));
}

}  // namespace

ExitStatus FuzzCommand(const Flags& flags) {
  // Reducing is slow, and so is reading the cases. A fault that shows in most graphs ends the run
  // too.
  constexpr size_t kMostCauses = 10;
  constexpr int kMostFailures = 100;
  Require(flags.shard < flags.shards && flags.shards <= flags.count,
          "--shard must be below --shards, which can be no more than --count");
  if (flags.candidate_command) RequireAnyModelRuns(flags);
  const CompileOptions compile = Configure(flags);
  FuzzTally tally;
  for (const Pass* pass :
       flags.candidate_command ? std::vector<const Pass*>() : ChoosePasses(compile.rewrite))
    tally.passes[pass->name];
  {
    const Progress progress = TerminalProgress();
    for (int64_t index = flags.shard; index < flags.count; index += flags.shards) {
      if (tally.failures.size() == kMostCauses || FailureCount(tally) == kMostFailures) {
        PrintLine(fmt::format("stopped before graph {}, with that many failures", index));
        break;
      }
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
      Record(flags, job, *failure, folder, tally);
    }
  }
  PrintTally(tally);
  if (flags.json) WriteFile(*flags.json, FuzzJson(flags.seed, tally));
  if (tally.failures.empty()) return tally.equivalent > 0 ? kDone : kUnsupportedOrInconclusive;
  const auto is_mismatch = [](const auto& entry) { return !entry.failure.nodes.empty(); };
  return std::ranges::any_of(tally.failures, is_mismatch) ? kMismatch : kBackendFailed;
}

}  // namespace netparity::cli
