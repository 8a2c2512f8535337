#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <string>

#include "graph/error.h"
#include "tools/cli/escaping.h"
#include "tools/cli/findings.h"
#include "tools/cli/reports.h"

namespace netparity::cli {
namespace {

std::string Lines(const Fields& fields) {
  std::string text;
  for (const auto& [label, value] : fields) text += fmt::format("{:<10} {}\n", label, Xml(value));
  return text;
}

std::string JunitCase(const CheckedJob& check) {
  const Job& job = check.job;
  const Verdict verdict = check.result.verdict;
  std::string name = job.name;
  for (const auto& [dim, size] : job.dims) name += fmt::format(" {}={}", dim, size);
  std::string xml = fmt::format("    <testcase name=\"{}\" classname=\"{}\">\n", Xml(name),
                                job.candidate_name ? "candidate" : Xml(job.plan->backend));
  if (verdict != Verdict::kEquivalent) {
    // An inconclusive check is no pass, and CI systems show a skip as one.
    xml += fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n",
                       verdict == Verdict::kMismatch ? "failure" : "error", verdict,
                       Xml(fmt::format("{}", fmt::join(check.result.reasons, "; "))),
                       Lines(VerdictFields(check)));
  }
  return xml + fmt::format("      <system-out>{}{}</system-out>\n    </testcase>\n",
                           Lines(SummaryFields(job)), Lines(AnswerFields(check)));
}

}  // namespace

std::string CheckJunit(std::span<const CheckedJob> checks) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(checks, verdict,
                              [](const CheckedJob& c) { return c.result.verdict; });
  };
  std::string xml =
      fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="netparity" tests="{}" failures="{}" errors="{}">
    <properties>
)",
                  checks.size(), count(Verdict::kMismatch), count(Verdict::kInconclusive));
  for (const auto& [name, value] : EnvironmentFields(Worst(checks).job))
    xml += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", Xml(name), Xml(value));
  xml += "    </properties>\n";
  for (const CheckedJob& check : checks) xml += JunitCase(check);
  return xml + "  </testsuite>\n</testsuites>\n";
}

std::string ErrorJunit(const std::string& model, const std::string& message) {
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="netparity" tests="1" failures="0" errors="1">
    <testcase name="{}"><error type="error" message="{}"/></testcase>
  </testsuite>
</testsuites>
)",
                     Xml(model), Xml(message));
}

}  // namespace netparity::cli
