#include <chrono>
#include <vector>

#include "graph/error.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/reports/findings.h"
#include "tools/cli/reports/report_files.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

SizeReport CheckSize(const Flags& flags, const jobs::Request& request, bool is_first) {
  constexpr double kTimingSeconds = 0.2;
  const auto start = std::chrono::steady_clock::now();
  const CheckedJob check = jobs::CheckThenTime(request, kTimingSeconds,
                                               /*profile=*/flags.html.has_value());
  if (!is_first) PrintLine("");
  PrintSummary(check.job);
  PrintFields(AnswerFields(check));
  if (check.timing) PrintField("speed", TimingText(*check.timing));
  PrintFields(VerdictFields(check));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  return ReportOn(flags, check, time.count());
}

}  // namespace

ExitStatus CheckCommand(const Flags& flags) {
  std::vector<SizeReport> sizes;
  for (const jobs::Request& request : ToRequests(flags, DefaultWeights::kLiveIfBuiltIn))
    sizes.push_back(CheckSize(flags, request, sizes.empty()));

  const Verdict verdict = Worst(sizes).verdict;
  if (sizes.size() > 1) {
    PrintLine("");
    PrintField("overall", format_as(verdict));
  }
  WriteCheckReports(flags, sizes);
  if (verdict == Verdict::kEquivalent) return kDone;
  return verdict == Verdict::kMismatch ? kMismatch : kUnsupportedOrInconclusive;
}

}  // namespace netparity::cli
