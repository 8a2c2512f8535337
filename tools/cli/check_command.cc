#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "formats/file.h"
#include "tools/cli/commands.h"
#include "tools/cli/findings.h"
#include "tools/cli/reports.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {

ExitStatus CheckCommand(const Flags& flags) {
  constexpr double kTimingSeconds = 0.2;
  ChosenCheckOptions(flags, {});
  std::vector<CheckedJob> checks;
  for (const ByName<int64_t>& dims : ParseDims(flags.dims)) {
    Job job = LoadJob(flags, dims, DefaultWeights::kLiveIfBuiltIn);
    const CheckedJob& check = checks.emplace_back(
        CheckThenTime(flags, std::move(job), kTimingSeconds, /*profile=*/flags.html.has_value()));
    if (checks.size() > 1) PrintLine("");
    PrintSummary(check.job);
    PrintFields(AnswerFields(check));
    if (check.timing) PrintField("speed", TimingText(*check.timing));
    PrintFields(VerdictFields(check));
  }
  if (flags.json) WriteFile(*flags.json, CheckJson(checks));
  if (flags.html) WriteFile(*flags.html, CheckHtml(checks));
  if (flags.junit) WriteFile(*flags.junit, CheckJunit(checks));
  // Under `bazel test`, this is where the results of single cases go.
  if (const char* bazel_report = std::getenv("XML_OUTPUT_FILE");
      bazel_report != nullptr && *bazel_report != 0)
    WriteFile(bazel_report, CheckJunit(checks));

  const Verdict verdict = Worst(checks).result.verdict;
  if (checks.size() > 1) {
    PrintLine("");
    PrintField("overall", format_as(verdict));
  }
  if (verdict == Verdict::kEquivalent) return kDone;
  return verdict == Verdict::kMismatch ? kMismatch : kUnsupportedOrInconclusive;
}

}  // namespace netparity::cli
