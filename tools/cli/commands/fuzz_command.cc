#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <vector>

#include "formats/file.h"
#include "jobs/fuzz.h"
#include "jobs/hunt/hunt.h"
#include "jobs/hunt/merge.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/reports/hunt_report.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

constexpr const char* kPageName = "hunt.html";

void PrintFinding(const FuzzTally::Finding& finding) {
  if (finding.unreduced_because) {
    PrintLine(fmt::format("note: {} is not reduced: {}", finding.graph, *finding.unreduced_because),
              stderr);
  }
  const std::string& reason = finding.failure.reasons[0];
  PrintLine(fmt::format("{}: {}{}; saved in {}", finding.graph, finding.is_known ? "known: " : "",
                        reason.substr(0, reason.find('\n')), finding.folder));
}

void PrintCounts(const FuzzTally& tally) {
  PrintLine(fmt::format("{} equivalent, {} agreed but inconclusive, {} unsupported, {} failed",
                        tally.equivalent, tally.inconclusive, tally.unsupported,
                        tally.FailureCount()));
}

void PrintHunt(const jobs::Journal& journal, const std::filesystem::path& folder) {
  if (const std::optional<int64_t> next = journal.tally.stopped_before)
    PrintLine(fmt::format("stopped before graph {}; --resume goes on from there", *next));
  std::vector<Row> rows = {{"case", "symptom", "models", "operators", "passes"}};
  for (const FuzzTally::Finding& finding : InOrderOfWeight(journal.tally)) {
    rows.push_back(
        {finding.folder,
         fmt::format("{}{}",
                     finding.trait.empty() ? format_as(finding.failure.symptom) : finding.trait,
                     finding.is_known ? ", known" : ""),
         std::to_string(1 + finding.repeats), fmt::format("{}", fmt::join(finding.operators, ", ")),
         fmt::format("{}", fmt::join(finding.passes, ", "))});
  }
  if (rows.size() > 1) PrintTable(rows);
  PrintLine(fmt::format("{} sums it up", (folder / kPageName).string()));
  PrintCounts(journal.tally);
}

ExitStatus StatusOf(FuzzTally tally) {
  std::erase_if(tally.failures, [](const auto& finding) { return finding.is_known; });
  if (tally.failures.empty()) return tally.equivalent > 0 ? kDone : kUnsupportedOrInconclusive;
  const auto is_crash = [](const auto& entry) { return entry.failure.symptom == Symptom::kCrash; };
  return std::ranges::all_of(tally.failures, is_crash) ? kBackendFailed : kMismatch;
}

void PrintTally(const FuzzTally& tally) {
  if (tally.stopped_before)
    PrintLine(
        fmt::format("stopped before graph {}, with that many failures", *tally.stopped_before));
  for (const FuzzTally::Finding& finding : tally.failures) {
    if (finding.repeats == 0) continue;
    PrintLine(fmt::format("{} more failed in {} as {} does", finding.repeats,
                          fmt::join(finding.operators, ", "), finding.folder));
  }
  std::vector<Row> rows = {{"pass", "fired", "declined"}};
  for (const auto& [pass, counts] : tally.passes)
    rows.push_back({pass, std::to_string(counts.fired), std::to_string(counts.declined)});
  if (rows.size() > 1) PrintTable(rows);
  PrintCounts(tally);
}

}  // namespace

ExitStatus FuzzCommand(const Flags& flags) {
  const bool has_command = flags.candidate_command || flags.optimizer_command;
  const bool is_hunt = flags.graphs ? flags.graphs == "onnx" : has_command;
  const bool needs_hunt =
      flags.optimizer_command || flags.minutes || flags.resume || !flags.known.empty();
  Require(is_hunt || !needs_hunt,
          "--optimizer-cmd, --minutes, --resume and --known are for hunts; give --graphs onnx");
  const jobs::FuzzOptions graphs = {.count = flags.count,
                                    .shards = flags.shards,
                                    .shard = flags.shard,
                                    .folder = flags.outputs.empty() ? "fuzz_cases" : flags.outputs,
                                    .on_finding = PrintFinding};
  FuzzTally tally;
  if (is_hunt) {
    const jobs::Journal journal =
        jobs::Hunt(ToRequest(flags), graphs,
                   {.seconds = flags.minutes ? std::optional(*flags.minutes * 60) : std::nullopt,
                    .resumes = flags.resume,
                    .known = flags.known,
                    .on_save = [&](const jobs::Journal& so_far) {
                      WriteFile(graphs.folder / kPageName, HuntHtml(so_far));
                    }});
    PrintHunt(journal, graphs.folder);
    tally = journal.tally;
  } else {
    tally = jobs::Fuzz(ToRequest(flags), graphs);
    PrintTally(tally);
  }
  if (flags.json) WriteFile(*flags.json, FuzzJson(flags.seed, tally));
  return StatusOf(tally);
}

ExitStatus MergeCommand(const Flags& flags) {
  const std::filesystem::path folder = flags.outputs;
  const jobs::Journal journal = jobs::MergeHunts(flags.parts, flags.known, folder);
  WriteFile(folder / kPageName, HuntHtml(journal));
  PrintHunt(journal, folder);
  return StatusOf(journal.tally);
}

}  // namespace netparity::cli
