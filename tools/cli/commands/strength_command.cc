#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "formats/file.h"
#include "graph/error.h"
#include "jobs/inject_bugs.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/reports/findings.h"
#include "tools/cli/reports/report_files.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

Row Tally(const std::string& label, const std::vector<Injection>& injections) {
  const auto share = [&](bool Injection::* flag) {
    const size_t count = std::ranges::count(injections, true, flag);
    // Rounded down, so that 100% means all.
    return fmt::format("{} ({}%)", count, 100 * count / injections.size());
  };
  return {label, std::to_string(injections.size()), share(&Injection::caught),
          share(&Injection::blamed), share(&Injection::caught_by_allclose)};
}

void PrintStrength(const Strength& strength) {
  const std::vector<Injection>& injections = strength.injections;
  std::map<std::string, std::vector<Injection>> groups;
  for (const Injection& injection : injections)
    groups[fmt::format("{}: {}", injection.culprit, injection.kind)].push_back(injection);
  std::vector<Row> rows = {
      {"bug", "injected", "caught", "blamed rightly", "caught by allclose 1e-4"}};
  for (const auto& [label, group] : groups) rows.push_back(Tally(label, group));
  std::vector<Injection> conditional;
  std::ranges::copy_if(injections, std::back_inserter(conditional), &Injection::is_conditional);
  if (!conditional.empty()) rows.push_back(Tally("those that need a condition", conditional));
  rows.push_back(Tally("all", injections));
  PrintLine("");
  PrintTable(rows);
  PrintLine("");
  const size_t whole = std::ranges::count(injections, true, &Injection::fully_checked);
  PrintField(
      "method",
      whole == injections.size()
          ? "each got a whole check"
          : fmt::format("{} got a whole check, and the rest the check of their site", whole));
  PrintField("left out", fmt::format("{} that change no float64 value", strength.without_effect));
  if (std::ranges::all_of(injections, &Injection::caught)) PrintField("survivors", "none");
  for (const Injection& injection : injections) {
    if (injection.caught) continue;
    PrintField("survivor", fmt::format("{} in the {} at {}: {}", injection.kind, injection.culprit,
                                       SourceNames(injection.nodes), injection.explanation));
  }
}

}  // namespace

ExitStatus StrengthCommand(const Flags& flags) {
  const auto [clean, strength] =
      jobs::InjectBugs(ToRequest(flags, DefaultWeights::kLiveIfBuiltIn), flags.full);
  const Job& job = clean.job;
  PrintSummary(job);
  if (!strength) {
    for (const std::string& reason : clean.result.reasons) PrintField("mismatch", reason);
    WriteErrorReports(flags, "the model fails its check without any bug; see `netparity check`");
    return kMismatch;
  }
  for (const std::string& doubt : clean.result.doubts) PrintField("note", doubt);
  if (flags.json) WriteFile(*flags.json, StrengthJson(job, *strength));
  if (strength->injections.empty()) {
    PrintLine(fmt::format("netparity: {}: it has no place for any of the bugs", job.name), stderr);
    return kUnsupportedOrInconclusive;
  }
  PrintStrength(*strength);
  return kDone;
}

}  // namespace netparity::cli
