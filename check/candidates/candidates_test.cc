#include "check/candidates/candidates.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <ranges>
#include <string>
#include <vector>

#include "check/candidates/faults.h"
#include "check/data/live_weights.h"
#include "check/strength/bugs.h"
#include "graph/analysis/extract.h"
#include "graph/builder.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate.h"
#include "models/models.h"

namespace netparity::test {
namespace {

using testing::ElementsAre;

// As another optimiser would leave it: batch norms folded in float32, and no inner name kept.
Graph Optimized(const Graph& model) {
  Graph graph = Rewrite(model, {.passes = {{"FuseConvBN"}}}).graph;
  for (const Node* node : ComputedNodes(graph)) {
    graph.Rename(node->output(), "t");
    for (size_t i = 0; i < node->inputs().size(); ++i) {
      if (node->input(i).is_constant())
        graph.SetInput(
            *node, i,
            graph.Add(Constant{EvaluateConstant(node->input(i))}, {}, {.before = node}).output());
    }
  }
  graph.RemoveUnusedNodes();
  return graph;
}

CheckResult Compare(const Graph& model, const Graph& candidate, const CheckOptions& options = {}) {
  return CheckGraph(model, candidate, Compile(candidate), options);
}

Graph LiveResNet() { return WithLiveWeights(SimpleResNet(1), MakeInputs(SimpleResNet(1)), 1); }

Graph Layers(int count, UnaryKind activation) {
  Graph graph;
  Builder b(graph);
  Value x = graph.AddInput("x", {DType::kF32, {2, 4}});
  for (int i = 0; i < count; ++i) {
    const Value weights = b.Literal(RandomTensor({DType::kF32, {4, 4}}, {-0.5, 0.5}, i));
    x = b.Add(x, b.Apply(activation, b.Emit(MatMul{}, {x, weights})));
  }
  graph.AddOutput("y", x);
  return graph;
}

TEST(DiagnoseTest, GivesUpEarlyOnlyOnAFaultInMoreLayersThanItCouldMend) {
  for (const auto& [layers, faults, is_mended] :
       {std::tuple(6, 6, true), std::tuple(40, 1, false)}) {
    const Graph model = Layers(layers, UnaryKind::kTanh);
    const NamedTensors inputs = MakeInputs(model);
    int tests = 0;
    const Diagnosis diagnosis = Diagnose(
        model, Layers(layers, UnaryKind::kSigmoid), inputs, inputs, [&](const Graph& candidate) {
          ++tests;
          return Evaluate(candidate, inputs) == Evaluate(model, inputs)
                     ? std::nullopt
                     : std::optional(Blame{.site = {.value = "y"}});
        });
    EXPECT_EQ(diagnosis.faults.size(), faults);
    EXPECT_EQ(diagnosis.is_mended, is_mended);
    EXPECT_LE(tests, (2 * faults) + 2);
  }
}

TEST(CheckGraphTest, ValuesThatAFoldChangedAreNoFault) {
  const Graph model = LiveResNet();
  const Graph candidate = Optimized(model);
  const CheckResult result = Compare(model, candidate);
  EXPECT_EQ(result.verdict, Verdict::kEquivalent);
  EXPECT_EQ(result.rewrites.size(), ComputedNodes(candidate).size());
}

TEST(CheckGraphTest, PlacesEveryBugWithinTwoNodesAndCutsItOut) {
  const Graph model = LiveResNet();
  int count = 0;
  for (const Node* node : ComputedNodes(model) | std::views::take(24)) {
    for (const Bug& bug : PlausibleBugs(*node)) {
      SCOPED_TRACE(bug.kind + " at " + node->name());
      Graph wrong = model.Clone();
      bug.Inject(wrong, wrong.FindValue(node->name())->producer());
      const Graph candidate = Optimized(wrong);
      const std::vector<std::string> nodes = Compare(model, candidate).blame.value().site.nodes;
      EXPECT_THAT(nodes, testing::Contains(node->sources()[0]));
      EXPECT_LE(nodes.size(), 2);
      if (++count % 5 != 0) continue;
      const PartingPair pair = CutOutParting(model, candidate, MakeInputs(model)).value();
      EXPECT_LE(ComputedNodes(pair.model).size(), 5);
      EXPECT_EQ(Compare(pair.model, pair.candidate, {{.given = pair.inputs}}).verdict,
                Verdict::kMismatch);
    }
  }
  EXPECT_GT(count, 40);
}

Graph Scaling(const std::string& factor) {
  return ParseGraph("x = Input f32[9] k = Constant f32" + factor +
                    " y = Binary(x, k) {kind=mul} return y");
}

TEST(CheckGraphTest, AToleranceAllowsAnApproximation) {
  EXPECT_EQ(Compare(Scaling("[] {1}"), Scaling("[] {1.00005}")).verdict, Verdict::kMismatch);
  EXPECT_EQ(Compare(Scaling("[] {1}"), Scaling("[] {1.00005}"), {.tolerance = Tolerance()}).verdict,
            Verdict::kEquivalent);
}

TEST(CheckGraphTest, AnotherShapeIsAMismatch) {
  EXPECT_EQ(Compare(Scaling("[1,1] {2}"), Scaling("[] {2}")).blame.value().detail,
            "the output y is f32[9], expected f32[1,9]");
}

TEST(CheckGraphTest, AnotherShapeIsTracedToWhereItArose) {
  const auto net = [](const std::string& attributes) {
    return ParseGraph("x = Input f32[1,1,8] w = Input f32[1,1,3] c = Conv(x, w) " + attributes +
                      " y = Unary(c) other = Unary(x) return y, other");
  };
  EXPECT_THAT(Compare(net(""), net("{pads_end=[1]}")).blame.value().site.nodes, ElementsAre("c"));
  EXPECT_EQ(ComputedNodes(
                CutOutParting(net(""), net("{pads_end=[1]}"), MakeInputs(net(""))).value().model)
                .size(),
            2);
}

TEST(CheckGraphTest, AnUnstableSpellingIsAMismatch) {
  const CheckResult result =
      Compare(Scaling("[] {1}"), ParseGraph("x = Input f32[9] k = Constant f32[] {1e4} s = "
                                            "Binary(x, k) y = Binary(s, k) {kind=sub} return y"));
  EXPECT_THAT(result.blame.value().site.nodes, ElementsAre("y"));
}

TEST(CheckRunnerTest, ANearTieIsExcusedButAWrongIndexIsNot) {
  const Graph model =
      ParseGraph("x = Input f32[3] t = Unary(x) {kind=tanh} y = ArgMax(t) return y");
  const auto verdict_on = [&](int64_t index) {
    return CheckRunner(model,
                       [&](const NamedTensors& /*inputs*/) {
                         return NamedTensors{{"y", Tensor::Of({1}, {index})}};
                       },
                       {{.given = {{"x", Tensor::Of<float>({3}, {0.5F, 0.5000001F, 0})}}}})
        .verdict;
  };
  EXPECT_EQ(verdict_on(0), Verdict::kInconclusive);
  EXPECT_EQ(verdict_on(2), Verdict::kMismatch);
}

}  // namespace
}  // namespace netparity::test
