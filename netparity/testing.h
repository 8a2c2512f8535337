// GoogleTest matchers.
//
//   EXPECT_THAT(CompiledModel(graph), IsEquivalent());
//   EXPECT_THAT(optimized_graph, IsEquivalentTo(graph));

#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <utility>

#include "netparity/netparity.h"

namespace netparity {

inline void PrintTo(const Graph& graph, std::ostream* out) {
  *out << "a graph of " << graph.nodes().size() << " nodes";
}
inline void PrintTo(const CompiledModel& /*model*/, std::ostream* out) {
  *out << "a compiled model";
}

namespace internal {

template <typename Subject>
class VerdictMatcher {
 public:
  using is_gtest_matcher = void;

  explicit VerdictMatcher(std::function<CheckReport(const Subject&)> check)
      : check_(std::move(check)) {}

  // An inconclusive check is no match. To expect a mismatch, look at the report.
  bool MatchAndExplain(const Subject& subject, testing::MatchResultListener* listener) const {
    const CheckReport report = check_(subject);
    *listener << "whose verdict is " << format_as(report.verdict);
    for (const std::string& reason : report.reasons) *listener << "\n  " << reason;
    return report.verdict == Verdict::kEquivalent;
  }

  void DescribeTo(std::ostream* out) const { *out << "is equivalent"; }
  void DescribeNegationTo(std::ostream* out) const { *out << "is not shown to be equivalent"; }

 private:
  std::function<CheckReport(const Subject&)> check_;
};

}  // namespace internal

inline auto IsEquivalent(CheckSettings settings = {}) {
  return internal::VerdictMatcher<CompiledModel>(
      [settings = std::move(settings)](const CompiledModel& model) {
        return model.Check(settings);
      });
}

inline auto IsEquivalentTo(const Graph& model, CheckSettings settings = {}) {
  return internal::VerdictMatcher<Graph>([kept = std::make_shared<Graph>(model.Clone()),
                                          settings = std::move(settings)](const Graph& candidate) {
    return CheckEquivalence(*kept, candidate, settings);
  });
}

}  // namespace netparity
