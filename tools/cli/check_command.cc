#include <cmath>

#include "formats/file.h"
#include "graph/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/reports.h"
#include "tools/cli/summary.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

std::optional<Tolerance> ChosenTolerance(const Flags& flags) {
  if (!flags.atol && !flags.rtol) return std::nullopt;
  // One that is left out has NumPy's default.
  const Tolerance tolerance = {flags.atol.value_or(1e-8), flags.rtol.value_or(1e-5)};
  Require(
      tolerance.atol >= 0 && tolerance.rtol >= 0 && std::isfinite(tolerance.atol + tolerance.rtol),
      "--atol and --rtol must be finite and not negative");
  return tolerance;
}

std::string Margin(const OutputResult& output) {
  const double usage = output.comparison.usage;
  if (std::isinf(usage)) return "wrong values";
  if (usage == 0) return "exact";
  return fmt::format("error {:.1e} (relative {:.1e}), {}", output.errors.largest_error(),
                     output.errors.relative_error(),
                     usage > 1 ? fmt::format("{:.3g} times its bound", usage)
                               : fmt::format("{:.2g}% of its bound", std::min(usage * 100, 99.0)));
}

void PrintCheck(const CheckedJob& check) {
  PrintSummary(check.job);
  for (const OutputResult& output : check.result.outputs) {
    PrintField("output", fmt::format("{} {}: {}", output.name, output.type, Margin(output)));
  }
  if (check.timing) PrintTiming(*check.timing);
  PrintField("verdict", format_as(check.result.verdict));
  for (const std::string& reason : check.result.reasons) PrintField("", reason);
}

}  // namespace

ExitStatus CheckCommand(const Flags& flags) {
  constexpr double kTimingSeconds = 0.2;
  const std::optional<Tolerance> tolerance = ChosenTolerance(flags);
  std::vector<CheckedJob> checks;
  for (const ByName<int64_t>& dims : ParseDims(flags.dims)) {
    Job job = PrepareJob(flags, dims, DefaultWeights::kLiveIfBuiltIn);
    if (!checks.empty()) PrintLine("");
    PrintCheck(checks.emplace_back(CheckThenTime(std::move(job), tolerance, kTimingSeconds)));
  }
  if (flags.json) WriteFile(*flags.json, CheckJson(checks));
  if (flags.junit) WriteFile(*flags.junit, CheckJunit(checks));
  const Verdict verdict = Worst(checks).result.verdict;
  if (checks.size() > 1) {
    PrintLine("");
    PrintField("overall", format_as(verdict));
  }
  if (verdict == Verdict::kEquivalent) return kDone;
  return verdict == Verdict::kMismatch ? kMismatch : kUnsupportedOrInconclusive;
}

}  // namespace netparity::cli
