#include "formats/file.h"
#include "graph/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/reports.h"
#include "tools/cli/summary.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

void PrintProfile(const std::vector<StepTiming>& profile) {
  double total = 0;
  for (const StepTiming& timing : profile) total += timing.median_ms;
  std::vector<Row> rows = {{"ms", "share", "GFLOP/s", "operator", "kernel", "result", "nodes"}};
  for (const auto& [step, ms] : profile) {
    rows.push_back({fmt::format("{:.3f}", ms), fmt::format("{:4.1f}%", 100 * ms / total),
                    fmt::format("{:.1f}", StepFlops(*step) / ms / 1e6), StepOperator(*step),
                    step->kernel.name, format_as(step->outputs[0].type),
                    SourceNames(step->node->sources())});
  }
  PrintLine("");
  PrintTable(rows);
}

}  // namespace

ExitStatus BenchCommand(const Flags& flags) {
  const CheckedJob bench = CheckThenTime(PrepareJob(flags), std::nullopt, flags.seconds);
  const Job& job = bench.job;
  PrintSummary(job);
  PrintField("verdict", format_as(bench.result.verdict));
  for (const std::string& reason : bench.result.reasons) PrintField("", reason);
  std::vector<StepTiming> profile;
  if (const std::optional<Timing>& timing = bench.timing) {
    PrintTiming(*timing);
    PrintField(
        "", fmt::format("{} interleaved rounds; half of their ratios lie between {:.2f} and {:.2f}",
                        timing->rounds, timing->speedup_low, timing->speedup_high));
    if (flags.profile) {
      profile = Profile(job.plan, MakeInputs(job.model.graph, job.inputs), flags.seconds / 3);
      PrintProfile(profile);
    }
  }
  if (flags.json) WriteFile(*flags.json, BenchJson(bench, profile));
  return bench.timing ? kDone : kMismatch;
}

}  // namespace netparity::cli
