#include "formats/file.h"
#include "graph/error.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/reports/findings.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/reports/summary.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

void PrintProfile(const Job& job, const std::vector<StepTiming>& profile) {
  double total = 0;
  for (const StepTiming& timing : profile) total += timing.median_ms;
  std::vector<Row> rows = {{"ms", "share", "GFLOP/s", "operator", "kernel", "result", "nodes"}};
  for (const auto& [step, ms] : profile) {
    rows.push_back({fmt::format("{:.3f}", ms), fmt::format("{:4.1f}%", 100 * ms / total),
                    fmt::format("{:.1f}", StepFlops(*step) / ms / 1e6), StepOperator(job, *step),
                    KernelText(*job.plan, *step), format_as(step->outputs[0].type),
                    SourceNames(step->node->sources())});
  }
  PrintLine("");
  PrintTable(rows);
}

}  // namespace

ExitStatus BenchCommand(const Flags& flags) {
  const CheckedJob bench = jobs::CheckThenTime(ToRequest(flags), flags.seconds, flags.profile);
  PrintSummary(bench.job);
  PrintFields(VerdictFields(bench));
  if (const std::optional<Timing>& timing = bench.timing) {
    PrintField("speed", TimingText(*timing));
    PrintField(
        "", fmt::format("{} interleaved rounds; half of their ratios lie between {:.2f} and {:.2f}",
                        timing->rounds, timing->speedup_low, timing->speedup_high));
    if (flags.profile) PrintProfile(bench.job, bench.profile);
  }
  if (flags.json) WriteFile(*flags.json, SizeJson(bench));
  return bench.timing ? kDone : kMismatch;
}

}  // namespace netparity::cli
