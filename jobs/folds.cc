#include "jobs/folds.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

namespace netparity::jobs {
namespace {

// How far rounding can move what the node gives, in terms of the largest number that it meets.
double ReachOf(const TracedNode& node) {
  const DType dtype = node.outputs[0].element_type;
  if (!IsFloat(dtype)) return node.type.starts_with('Q') ? 1 : 0;
  double largest = 0;
  for (const auto* values : {&node.inputs, &node.outputs}) {
    for (const TracedValue& value : *values)
      largest = std::max(largest, value.constant ? LargestValue(*value.constant) : 0);
  }
  constexpr double kRoundings = 64;
  return largest * (IsNarrow(dtype) ? std::ldexp(2.0, -TraitsOf(dtype).mantissa_bits)
                                    : kRoundings * UnitRoundoff(dtype));
}

// Of the blamed nodes and all that they come from. It is 0 if an input has a part in any.
double ReachOfFolds(const Trace& model, const Blame& blame) {
  std::set<std::string> wanted;
  double reach = 0;
  for (const TracedNode& node : std::views::reverse(model)) {
    const auto is_wanted = [&](const TracedValue& value) { return wanted.contains(value.name); };
    if (std::ranges::count(blame.site.nodes, node.name) == 0 &&
        std::ranges::none_of(node.outputs, is_wanted))
      continue;
    if (!node.is_folded()) return 0;
    // A shape says nothing of the values behind it.
    if (node.type == "Shape" || node.type == "Size") continue;
    for (const TracedValue& input : node.inputs) wanted.insert(input.name);
    if (!node.inputs.empty()) reach += ReachOf(node);
  }
  return reach;
}

}  // namespace

void DoubtRoundingOfFolds(const Trace& model, CheckResult& result) {
  const size_t doubted = std::erase_if(result.findings, [&](const Finding& finding) {
    const Blame& blame = finding.blame;
    const std::optional<Element>& worst = blame.site.comparison.worst;
    const bool is_near = blame.culprit == Culprit::kCandidate && worst && !finding.accepted &&
                         std::abs(worst->got - worst->expected) <= ReachOfFolds(model, blame);
    if (is_near && worst->got != worst->expected) {
      result.doubts.push_back(
          fmt::format("the constant that {} give differs by about a rounding ({}{})",
                      fmt::join(blame.site.nodes, ", "), blame.site.value, *worst));
      return true;
    }
    return false;
  });
  if (doubted == 0) return;
  const auto first = std::ranges::find(result.findings, false, &Finding::accepted);
  result.blame = first != result.findings.end() ? std::optional(first->blame) : std::nullopt;
  result.Conclude();
}

}  // namespace netparity::jobs
