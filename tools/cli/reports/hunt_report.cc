#include "tools/cli/reports/hunt_report.h"

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "tools/cli/reports/escaping.h"
#include "tools/cli/reports/page.h"

namespace netparity::cli {
namespace {

using jobs::FuzzTally;

// By symptom.
constexpr auto kTitles = std::to_array<const char*>(
    {"Wrong values", "Wrong declarations", "Results that cannot run", "Crashes"});

std::string FindingHtml(const FuzzTally::Finding& finding) {
  const std::string name = Xml(std::filesystem::path(finding.folder).filename());
  Fields fields = {{"tool", finding.tool},
                   {"models", fmt::format("{}, such as {}", 1 + finding.repeats, finding.graph)}};
  if (!finding.trait.empty()) fields.emplace_back("trait", finding.trait);
  if (!finding.passes.empty())
    fields.emplace_back("passes", fmt::format("{}", fmt::join(finding.passes, ", ")));
  for (const std::string& reason : finding.failure.reasons) {
    // Between the first line and the last, a crash has its stack.
    const std::vector<std::string> lines = absl::StrSplit(reason, '\n', absl::SkipEmpty());
    if (!lines.empty()) fields.emplace_back("seen", lines.front());
    if (lines.size() > 1) fields.emplace_back("", lines.back());
  }
  return fmt::format(
      "<div class=\"finding\"><h3><a href=\"./{0}/\">{0}</a>: {1}{2}</h3>\n{3}</div>\n", name,
      Xml(fmt::format("{}", fmt::join(finding.operators, ", "))),
      finding.is_known ? " (known)" : "", FieldTable(fields));
}

}  // namespace

std::vector<FuzzTally::Finding> InOrderOfWeight(const FuzzTally& tally) {
  std::vector<FuzzTally::Finding> findings = tally.failures;
  std::ranges::stable_sort(findings, {}, [](const FuzzTally::Finding& finding) {
    return std::pair(finding.failure.symptom, finding.is_known);
  });
  return findings;
}

std::string HuntHtml(const jobs::Journal& journal) {
  const FuzzTally& tally = journal.tally;
  Fields fields;
  std::set<std::string> tools;
  for (const jobs::Journal::Part& part : journal.parts) {
    if (tools.insert(part.tool).second) fields.emplace_back("tool", part.tool);
  }
  fields.emplace_back(
      "models",
      fmt::format("{} equivalent, {} inconclusive, {} unsupported, {} failed", tally.equivalent,
                  tally.inconclusive, tally.unsupported, tally.FailureCount()));
  std::array<std::string, kTitles.size()> sections;
  std::array<int, kTitles.size()> counts = {};
  for (const FuzzTally::Finding& finding : InOrderOfWeight(tally)) {
    const auto index = static_cast<size_t>(finding.failure.symptom);
    sections.at(index) += FindingHtml(finding);
    ++counts.at(index);
  }
  std::string body;
  for (size_t i = 0; i < kTitles.size(); ++i) {
    fields.emplace_back(kTitles.at(i), std::to_string(counts.at(i)));
    if (counts.at(i) > 0) body += fmt::format("<h2>{}</h2>\n{}", kTitles.at(i), sections.at(i));
  }
  const std::string outcome = fmt::format(
      "{} new, {} known", std::ranges::count(tally.failures, false, &FuzzTally::Finding::is_known),
      std::ranges::count(tally.failures, true, &FuzzTally::Finding::is_known));
  return Page("Findings", outcome,
              fmt::format("<h1>Findings: {}</h1>\n{}{}", outcome, FieldTable(fields), body));
}

}  // namespace netparity::cli
