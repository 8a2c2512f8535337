#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "formats/file.h"
#include "graph/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/findings.h"
#include "tools/cli/reports.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

// Only those that are asked for are made.
using Report = std::function<std::string()>;

void WriteReports(const Flags& flags, const Report& json, const Report& html, const Report& junit) {
  if (flags.json) WriteFile(*flags.json, json());
  if (flags.html) WriteFile(*flags.html, html());
  if (flags.junit) WriteFile(*flags.junit, junit());
  // Under `bazel test`, this is where the results of single cases go.
  const char* bazel_report = std::getenv("XML_OUTPUT_FILE");
  if (bazel_report != nullptr && *bazel_report != 0) WriteFile(bazel_report, junit());
}

std::vector<CheckedJob> CheckEachSize(const Flags& flags) {
  constexpr double kTimingSeconds = 0.2;
  // A bad tolerance is refused before any slow work.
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
  return checks;
}

}  // namespace

ExitStatus CheckCommand(const Flags& flags) {
  std::vector<CheckedJob> checks;
  try {
    checks = CheckEachSize(flags);
  } catch (const Error& error) {
    // An older report must not pass for this one.
    const auto report = [&](auto make) {
      return std::bind_front(make, flags.model, std::string(error.what()));
    };
    WriteReports(flags, report(ErrorJson), report(ErrorHtml), report(ErrorJunit));
    throw;
  }
  WriteReports(
      flags, [&] { return CheckJson(checks); }, [&] { return CheckHtml(checks); },
      [&] { return CheckJunit(checks); });

  const Verdict verdict = Worst(checks).result.verdict;
  if (checks.size() > 1) {
    PrintLine("");
    PrintField("overall", format_as(verdict));
  }
  if (verdict == Verdict::kEquivalent) return kDone;
  return verdict == Verdict::kMismatch ? kMismatch : kUnsupportedOrInconclusive;
}

}  // namespace netparity::cli
