#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <vector>

#include "formats/file.h"
#include "jobs/fuzz.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

void PrintFinding(const FuzzTally::Finding& finding) {
  if (finding.unreduced_because) {
    PrintLine(fmt::format("note: {} is not reduced: {}", finding.graph, *finding.unreduced_because),
              stderr);
  }
  const std::string& reason = finding.failure.reasons[0];
  PrintLine(fmt::format("{}: {}; saved in {}", finding.graph, reason.substr(0, reason.find('\n')),
                        finding.folder));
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
  PrintLine(fmt::format("{} equivalent, {} agreed but inconclusive, {} unsupported, {} failed",
                        tally.equivalent, tally.inconclusive, tally.unsupported,
                        tally.FailureCount()));
}

}  // namespace

ExitStatus FuzzCommand(const Flags& flags) {
  const FuzzTally tally =
      jobs::Fuzz(ToRequest(flags), {.count = flags.count,
                                    .shards = flags.shards,
                                    .shard = flags.shard,
                                    .folder = flags.outputs.empty() ? "fuzz_cases" : flags.outputs,
                                    .on_finding = PrintFinding});
  PrintTally(tally);
  if (flags.json) WriteFile(*flags.json, FuzzJson(flags.seed, tally));
  if (tally.failures.empty()) return tally.equivalent > 0 ? kDone : kUnsupportedOrInconclusive;
  const auto is_mismatch = [](const auto& entry) { return !entry.failure.nodes.empty(); };
  return std::ranges::any_of(tally.failures, is_mismatch) ? kMismatch : kBackendFailed;
}

}  // namespace netparity::cli
