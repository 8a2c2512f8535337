#include "jobs/hunt/causes.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace netparity::jobs {
namespace {

using Finding = FuzzTally::Finding;

std::set<std::string> TellingOperators(const Finding& finding) {
  std::set<std::string> operators;
  // The reductions share their code in every tool.
  for (const std::string& type : finding.operators)
    operators.insert(type.starts_with("Reduce") ? "Reduce" : type);
  if (operators.size() > 1) operators.erase("Constant");
  if (operators.size() > 1) operators.erase("Identity");
  return operators;
}

template <typename Range>
bool Overlap(const Range& some, const Range& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

}  // namespace

std::string Gist(const Failure& failure) {
  constexpr size_t kLeastWords = 3;
  constexpr size_t kMostWords = 16;
  if (failure.symptom == Symptom::kValues || failure.reasons.empty()) return "";
  const bool is_crash = failure.symptom == Symptom::kCrash;
  // A blame's detail follows its nodes, and a program's last words are its error.
  std::vector<std::string> lines =
      absl::StrSplit(failure.reasons.at(is_crash || failure.reasons.size() == 1 ? 0 : 1), '\n');
  if (is_crash && lines.size() > 1) lines.erase(lines.begin());  // It tells only of the exit.
  std::string gist;
  for (const std::string& line : lines) {
    std::vector<std::string> words = absl::StrSplit(line, ' ', absl::SkipEmpty());
    std::erase_if(words, [](const std::string& word) {
      return word.find_first_of("0123456789/'\"[]?") != std::string::npos;
    });
    words.resize(std::min(words.size(), kMostWords));
    if (words.size() >= kLeastWords) gist = absl::StrJoin(words, " ");
  }
  return gist;
}

std::string TraitOf(const Reduction& reduction) {
  // Up to here, float32 holds every integer.
  constexpr double kLarge = 1 << 24;
  const Failure& failure = reduction.failure;
  if (failure.symptom != Symptom::kValues || !failure.worst) return "";
  const double got = failure.worst->got;
  const double expected = failure.worst->expected;
  double rounding = 1e-6;
  for (const auto& [name, input] : reduction.inputs) {
    const DType dtype = input.dtype();
    if (IsFloat(dtype) && IsNarrow(dtype)) rounding = 1e-2;
    if (IsInteger(dtype) && LargestValue(input.ConvertedTo(DType::kF64)) > kLarge)
      return "large integers";
    if (IsInteger(dtype) && IsNarrow(dtype) && std::abs(expected) <= TraitsOf(dtype).highest &&
        (got == TraitsOf(dtype).lowest || got == TraitsOf(dtype).highest))
      return "saturation";
  }
  const bool agrees_in_float64 = std::ranges::any_of(
      failure.reasons,
      [](const std::string& reason) { return reason.starts_with("the two agree in float64"); });
  const bool is_near = std::isfinite(expected) &&
                       std::abs(got - expected) <= rounding * std::max(std::abs(expected), 0.1);
  return agrees_in_float64 || (is_near && std::abs(expected) > 0) ? "rounding" : "";
}

bool HaveSameCause(const Finding& one, const Finding& other) {
  if (one.failure.symptom != other.failure.symptom) return false;
  const std::string gist = Gist(one.failure);
  if (gist != Gist(other.failure)) return false;
  if (!gist.empty()) return true;
  if (one.trait != other.trait) return false;
  if (!one.trait.empty() && one.passes == other.passes) return true;
  const std::set<std::string> ours = TellingOperators(one);
  const std::set<std::string> theirs = TellingOperators(other);
  if (ours.empty() || theirs.empty() || one.failure.kind != other.failure.kind) return false;
  // One pass may hold many rules, and one rule may match several operators.
  if (!one.passes.empty() && !other.passes.empty())
    return Overlap(one.passes, other.passes) && Overlap(ours, theirs);
  return std::ranges::includes(ours, theirs) || std::ranges::includes(theirs, ours);
}

Finding* AddFinding(Finding finding, FuzzTally& tally) {
  const auto earlier = std::ranges::find_if(tally.failures, [&](const Finding& other) {
    return other.tool == finding.tool && HaveSameCause(finding, other);
  });
  if (earlier == tally.failures.end()) return &tally.failures.emplace_back(std::move(finding));
  finding.repeats = earlier->repeats += 1 + finding.repeats;
  if (finding.operators.empty() || finding.operators.size() >= earlier->operators.size())
    return nullptr;
  return &(*earlier = std::move(finding));
}

}  // namespace netparity::jobs
