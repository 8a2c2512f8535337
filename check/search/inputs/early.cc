#include "check/search/inputs/early.h"

#include "check/paths/follow.h"
#include "check/search/inputs/draws.h"
#include "graph/analysis/cost.h"
#include "graph/error.h"

namespace netparity::search {
namespace {

struct TakesLong {};

}  // namespace

NamedTensors DrawnEarly(const Graph& graph, InputOptions options, const Assumptions& assumptions,
                        const NamedTensors& wished, int kind, int64_t longest) {
  std::erase_if(options.ranges, [&](const auto& range) {
    return std::ranges::count(graph.inputs(), range.first, &Value::name) == 0;
  });
  for (const Value input : graph.inputs()) {
    const auto value = wished.find(input.name());
    if (value != wished.end() && value->second.type() == input.type()) options.given.insert(*value);
  }
  return MakeInputs(
      graph,
      Drawing(options, InferDomains(graph, options, assumptions, {.longest = longest}), kind));
}

Blueprint Hasty(Blueprint blueprint, const InputOptions& inputs, const Assumptions& assumptions) {
  // It sees each question before that is answered.
  const auto impatient = [blueprint = std::move(blueprint)](ImportOptions options) {
    options.answer = [answer = options.answer, count = 0](const Question& question) mutable {
      constexpr double kMostFlops = 1e7;
      constexpr int kMostQuestions = 16;
      // Sizes that came of drawn values would say nothing of those that are tried.
      const bool goes_on =
          question.kind == Question::Kind::kBranch || question.kind == Question::Kind::kCount;
      if (!goes_on || ++count > kMostQuestions || FlopCount(*question.graph) > kMostFlops)
        throw TakesLong();  // NOLINT(bugprone-std-exception-baseclass): no fault.
      return answer(question);
    };
    return blueprint(options);
  };
  return [=](const ImportOptions& options) {
    Following following;
    following.draw = [&](const Graph& graph, const NamedTensors& given, Value input) {
      InputOptions with_given = inputs;
      with_given.given = given;
      return DrawnEarly(graph, with_given, assumptions, {}, kOrdinaryKind, 0).at(input.name());
    };
    Path path;
    try {
      return Follow(impatient, options, following, path);
    } catch (const TakesLong&) {
      return Model();
    }
  };
}

}  // namespace netparity::search
