#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <string>

#include "graph/error.h"
#include "tools/cli/reports/escaping.h"
#include "tools/cli/reports/findings.h"
#include "tools/cli/reports/reports.h"

namespace netparity::cli {
namespace {

std::string Lines(const Fields& fields) {
  std::string text;
  for (const auto& [label, value] : fields) text += fmt::format("{:<10} {}\n", label, Xml(value));
  return text;
}

}  // namespace

std::string SizeJunit(const CheckedJob& check, double seconds) {
  const Job& job = check.job;
  const Verdict verdict = check.result.verdict;
  std::string name = job.name;
  for (const auto& [dim, size] : job.request.load.import.dims)
    name += fmt::format(" {}={}", dim, size);
  std::string xml =
      fmt::format("    <testcase name=\"{}\" classname=\"{}\" time=\"{:.3f}\">\n", Xml(name),
                  job.request.candidate_name() ? "candidate" : Xml(job.plan->backend), seconds);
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

std::string CheckJunit(std::span<const SizeReport> sizes) {
  double seconds = 0;
  std::string cases;
  for (const SizeReport& size : sizes) {
    seconds += size.seconds;
    cases += size.junit;
  }
  std::string properties;
  for (const auto& [name, value] : Worst(sizes).environment)
    properties +=
        fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", Xml(name), Xml(value));
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="netparity" tests="{}" failures="{}" errors="{}" time="{:.3f}" timestamp="{:%FT%T}" hostname="localhost" package="netparity" id="0">
    <properties>
{}    </properties>
{}    <system-out/>
    <system-err/>
  </testsuite>
</testsuites>
)",
      sizes.size(), std::ranges::count(sizes, Verdict::kMismatch, &SizeReport::verdict),
      std::ranges::count(sizes, Verdict::kInconclusive, &SizeReport::verdict), seconds,
      std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()), properties,
      cases);
}

std::string ErrorJunit(const std::string& model, const std::string& message) {
  const SizeReport error = {
      .verdict = Verdict::kInconclusive,
      .junit = fmt::format(R"(    <testcase name="{}" classname="netparity" time="0">
      <error type="error" message="{}"/>
    </testcase>
)",
                           Xml(model), Xml(message))};
  return CheckJunit({&error, 1});
}

}  // namespace netparity::cli
