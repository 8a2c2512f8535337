#include "check/result.h"

#include <fmt/ranges.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "graph/error.h"

namespace netparity {

std::string_view format_as(Verdict verdict) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"equivalent", "inconclusive", "mismatch"});
  return kNames.at(static_cast<size_t>(verdict));
}

std::string_view format_as(Culprit culprit) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"pass", "kernel", "executor", "candidate", "rounding", "model"});
  return kNames.at(static_cast<size_t>(culprit));
}

std::string_view format_as(DecoderTrial::Outcome outcome) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"holds", "broken", "restricted", "left out"});
  return kNames.at(static_cast<size_t>(outcome));
}

std::string_view format_as(Symptom symptom) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"values", "declaration", "refusal", "crash"});
  return kNames.at(static_cast<size_t>(symptom));
}

std::string format_as(const Blame& blame) {
  if (blame.submodule)
    return fmt::format("{} in {} at {}", blame.culprit,
                       blame.submodule->empty() ? "the module's own code" : *blame.submodule,
                       fmt::join(blame.site.nodes, ", "));
  if (blame.site.nodes.empty())
    return fmt::format("{} at its declaration of {}", blame.culprit, blame.site.value);
  return fmt::format("{}{}{} at {}", blame.culprit, blame.name.empty() ? "" : " ", blame.name,
                     fmt::join(blame.site.nodes, ", "));
}

void CheckResult::Conclude() {
  if (!blame) {
    verdict = doubts.empty() ? Verdict::kEquivalent : Verdict::kInconclusive;
    reasons = doubts;
    return;
  }
  verdict = Verdict::kMismatch;
  reasons = {format_as(*blame)};
  if (!blame->detail.empty()) reasons.push_back(blame->detail);
  if (!findings.empty() && !findings[0].condition.empty())
    reasons.push_back("only when " + findings[0].condition);
  if (const std::optional<Element>& worst = blame->site.comparison.worst) {
    reasons.push_back(fmt::format("{}{}", blame->site.value, *worst));
  }
}

}  // namespace netparity
