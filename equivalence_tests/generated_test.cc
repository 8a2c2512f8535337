// The whole pipeline on generated graphs, judged by the four questions.

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "check/check.h"
#include "check/generator/generator.h"
#include "equivalence_tests/harness.h"
#include "graph/analysis/cost.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "graph/testing/flags.h"
#include "graph/text/text.h"

namespace netparity::test {
namespace {

class GeneratedTest : public BackendTest, public testing::WithParamInterface<int> {};

// A fold whose layer is still needed, or whose weights may change, gives right values, but slowly.
std::optional<std::string> FindAddedWork(const Graph& model, const Plan& plan) {
  const auto count = [](const Graph& graph) {
    return std::ranges::count_if(ComputedNodes(graph),
                                 [](const Node* node) { return PostOpsOf(node->op()) != nullptr; });
  };
  Graph needed = model.Clone();
  needed.RemoveUnusedNodes();
  if (count(plan.graph) > count(needed)) return "a layer is computed twice";
  const auto dequantizing = [](const Graph& graph) {
    return std::ranges::count_if(ComputedNodes(graph), [](const Node* node) {
      return IsOneOf<Dequantize, Snap>(node->op());
    });
  };
  if (dequantizing(plan.graph) > dequantizing(needed)) return "codes are dequantised twice";
  // A slice that has moved up leaves new nodes in the place of larger ones.
  if (std::ranges::any_of(plan.decisions, [](const Decision& one) {
        return one.fired() && one.pass == "HoistSlice";
      }))
    return MeasureCoverage(plan).flops > FlopCount(needed)
               ? std::optional("there is more arithmetic")
               : std::nullopt;
  // Names tell nothing there: dequantising moves past other nodes, and a quantised layer that no
  // kernel takes whole is spelled out.
  if (std::ranges::any_of(needed.nodes(), &Node::Is<Dequantize>)) return std::nullopt;
  for (const Node* node : ComputedNodes(plan.graph)) {
    // A copy takes the name of what NNPACK fuses.
    if (!node->Is<Copy>() && node->backend() != "nnpack" && !model.FindValue(node->name()))
      return node->name() + " is new, and computed at every run";
  }
  return std::nullopt;
}

TEST_P(GeneratedTest, TheCheckFindsNoFault) {
  int graphs = 0;
  int equivalent = 0;
  std::set<std::string> fired;
  ForAll(250, [&] {
    // Without this, every shard would draw the same graphs.
    for (int skipped = 0; skipped < GetParam(); ++skipped) PickSeed();
    const auto [graph, inputs] = GenerateGraph({Pick, PickSeed});
    for (const Node& node : graph.nodes()) Note(PrintNode(node));
    for (const auto& [name, value] : graph.outputs()) Note("return " + value.name());
    const auto plan = Compile(graph, FullyOptimized());
    ExpectNo(FindAddedWork(graph, *plan));
    const CheckResult result = Check(graph, plan, {.inputs = {.given = inputs}, .most_runs = 1});
    Expect(!result.blame, fmt::format("{}", fmt::join(result.reasons, "; ")));
    ++graphs;
    equivalent += static_cast<int>(result.verdict == Verdict::kEquivalent);
    for (const Decision& decision : plan->decisions) {
      if (decision.fired()) fired.insert(decision.pass);
    }
  });
  // An inconclusive graph, or a pass that never fires, is no test. NNPACK runs few of the nodes.
  std::cout << equivalent << " of " << graphs << " graphs are equivalent\n";
  EXPECT_GT(equivalent, Flags().backend == "nnpack" ? graphs / 20 : graphs * 3 / 4);
  const std::vector<std::string> passes = FullyOptimized().rewrite.passes.value();
  for (const std::string& pass : passes) {
    if (!TestingTheReference() && Flags().backend != "nnpack") {
      EXPECT_THAT(fired, testing::Contains(pass));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, GeneratedTest, testing::Range(0, 4));

}  // namespace
}  // namespace netparity::test
