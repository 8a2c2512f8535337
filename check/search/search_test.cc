// Properties of the search's parts on generated graphs. //tools/tests:search_test has the whole.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "check/generator/generator.h"
#include "check/search/inputs/bounds.h"
#include "check/search/inputs/draws.h"
#include "check/search/judge/referee.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "graph/spell_out.h"
#include "graph/testing/property.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

using test::Expect;
using test::ForAll;
using test::Pick;
using test::PickSeed;

Graph PickGraph() {
  Graph graph = GenerateGraph({Pick, PickSeed}).graph;
  for (const Node& node : graph.nodes()) test::Note(PrintNode(node));
  return graph;
}

TEST(BoundsTest, HoldEveryValueThatIsComputed) {
  int bounded = 0;
  ForAll(300, [&] {
    const Graph graph = PickGraph();
    const ValueRange range = {static_cast<double>(Pick(-3, 0)), static_cast<double>(Pick(1, 3))};
    InputOptions options = {.seed = PickSeed()};
    for (const Value input : graph.inputs()) options.ranges[input.name()] = range;
    const NamedTensors values =
        EvaluateAllValues(graph, MakeInputs(graph, options), Precision::kFloat64);
    Bounds bounds([&](Value /*input*/) { return range; });
    for (const Node* node : ComputedNodes(graph)) {
      const auto [low, high] = bounds.Of(node->output());
      const Tensor& tensor = values.at(node->name());
      bounded += std::isfinite(high - low) ? 1 : 0;
      for (int64_t i = 0; i < tensor.size(); ++i) {
        const double value = tensor.At(i);
        const double slack = 1e-6 * (1 + std::abs(value));
        if (!std::isfinite(value) || (low - slack <= value && value <= high + slack)) continue;
        Expect(false, fmt::format("{} holds {}, outside [{}, {}]", node->name(), value, low, high));
      }
    }
  });
  EXPECT_GT(bounded, 300);
}

TEST(DrawsTest, StayInsideWhatWasAssumed) {
  const Graph graph = ParseGraph(R"(
    x = Input f32[3,7]
    n = Input i64[3,7]
    f = Cast(n) {to=f32}
    y = Binary(x, f)
    return y)");
  Assumptions assumptions;
  for (const char* text : {"x:[-1,30]", "x:no-zeros", "n:[-5,900]", "n:never=1"})
    assumptions.Assume(text);
  const Domains domains = InferDomains(graph, {}, assumptions);
  ForAll(200, [&] {
    const NamedTensors inputs =
        MakeInputs(graph, Drawing({.seed = PickSeed()}, domains, static_cast<int>(Pick(0, 60))));
    Expect(std::ranges::all_of(inputs.at("x").values<float>(),
                               [](float x) { return -1 <= x && x <= 30 && x != 0; }),
           "x strayed");
    Expect(std::ranges::all_of(inputs.at("n").values<int64_t>(),
                               [](int64_t n) { return -5 <= n && n <= 900 && n != 1; }),
           "n strayed");
  });
}

TEST(RefereeTest, FindsNothingBetweenAGraphAndItsParts) {
  int differently_built = 0;
  ForAll(300, [&] {
    const Graph graph = PickGraph();
    const Graph parts = SpellOut(graph, [](const Node& /*node*/) { return false; });
    const InputOptions options =
        Drawing({.seed = PickSeed()}, InferDomains(graph, {}, {}), static_cast<int>(Pick(0, 60)));
    Budget budget;
    const Referee referee(graph, &parts, nullptr, {}, budget);
    differently_built += referee.are_identical() ? 0 : 1;
    if (const std::optional<Difference> difference = referee.Try(MakeInputs(graph, options)))
      Expect(false, fmt::format("{}{}", difference->output,
                                difference->comparison.worst.value_or(Element())));
  });
  EXPECT_GT(differently_built, 30);
}

}  // namespace
}  // namespace netparity::search
