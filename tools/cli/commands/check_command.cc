#include <chrono>
#include <vector>

#include "graph/error.h"
#include "jobs/witnesses.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/reports/findings.h"
#include "tools/cli/reports/loss_report.h"
#include "tools/cli/reports/report_files.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

SizeReport CheckSize(const Flags& flags, const jobs::Request& request, bool is_first,
                     size_t& witnesses) {
  constexpr double kTimingSeconds = 0.2;
  const auto start = std::chrono::steady_clock::now();
  CheckedJob check = jobs::CheckThenTime(request, kTimingSeconds,
                                         /*profile=*/flags.html.has_value());
  const NarrowTypes& narrow = check.job.model.graph.narrow_types();
  for (const Finding& finding : check.result.findings) {
    ++witnesses;
    if (flags.arrays) jobs::SaveWitness(finding, narrow, *flags.arrays, witnesses);
    if (!flags.witness) continue;
    const std::string folder = jobs::SaveWitness(finding, narrow, *flags.witness, witnesses);
    // Live weights are fitted to the inputs, so only the same search meets the same weights.
    const bool can_replay = !request.live_weights && !flags.original;
    check.witnesses.push_back({folder, can_replay ? ReplayCommand(flags, folder) : request.repeat});
  }
  if (!is_first) PrintLine("");
  PrintSummary(check.job);
  PrintFields(AnswerFields(check));
  constexpr size_t kMostLayers = 8;
  if (check.result.loss && !check.result.loss->layers.empty())
    PrintTable(LayerRows(*check.result.loss, kMostLayers), "           ");
  if (check.timing) PrintField("speed", TimingText(*check.timing));
  PrintFields(VerdictFields(check));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  return ReportOn(flags, check, time.count());
}

}  // namespace

ExitStatus CheckCommand(const Flags& flags) {
  std::vector<SizeReport> sizes;
  const std::vector<jobs::Request> requests = ToRequests(flags, DefaultWeights::kLiveIfBuiltIn);
  if (flags.witness) jobs::PrepareForWitnesses(requests.at(0), *flags.witness);
  size_t witnesses = 0;
  sizes.reserve(requests.size());
  for (const jobs::Request& request : requests)
    sizes.push_back(CheckSize(flags, request, sizes.empty(), witnesses));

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
