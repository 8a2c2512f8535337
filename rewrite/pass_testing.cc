#include "rewrite/pass_testing.h"

#include <cmath>

#include "graph/error.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate.h"
#include "rewrite/pipeline.h"

namespace netparity::test {

Graph ExpectFiresAndKeepsResults(const std::string& pass, const Example& example, int sites,
                                 double tolerance) {
  const std::string text_before = PrintGraph(example.graph);
  Rewritten after = Rewrite(example.graph, {.passes = {{pass}}});
  Expect(std::ranges::count_if(after.decisions, &Decision::fired) == sites,
         pass + " did not fire as expected");
  Expect(PrintGraph(example.graph) == text_before, "the caller's graph changed");

  const NamedTensors got = Evaluate(after.graph, example.inputs, Precision::kFloat64);
  for (const auto& [name, expected] :
       Evaluate(example.graph, example.inputs, Precision::kFloat64)) {
    Expect(got.at(name).type() == expected.type(), name + " changed its type");
    for (int64_t i = 0; i < expected.size(); ++i) {
      const double error = std::abs(got.at(name).At(i) - expected.At(i));
      const bool close = error <= tolerance * (1 + std::abs(expected.At(i)));
      if (!close) Expect(false, fmt::format("element {} of {} is off by {}", i, name, error));
    }
  }
  return std::move(after.graph);
}

testing::AssertionResult Declines(const std::string& pass, const std::string& graph,
                                  const std::string& reason) {
  Graph before = ParseGraph(graph);
  before.RemoveUnusedNodes();
  const Rewritten after = Rewrite(before, {.passes = {{pass}}});
  if (PrintGraph(after.graph) != PrintGraph(before)) {
    return testing::AssertionFailure() << "it gave\n" << PrintGraph(after.graph);
  }
  const std::string given = after.decisions.empty() ? "" : after.decisions.back().declined_because;
  if (given != reason) return testing::AssertionFailure() << "its reason was \"" << given << '"';
  return testing::AssertionSuccess();
}

size_t ComputedNodeCount(const Graph& graph) {
  return std::ranges::count_if(
      graph.nodes(), [](const Node& node) { return node.is_computed() && !node.Is<Transpose>(); });
}

Value PickLayer(GraphPicker& p) {
  const int64_t n = Pick(1, 4);
  const int64_t groups = Pick(1, 2);
  if (PickBool())
    return p.b().Emit(ConvTranspose{.groups = groups},
                      {p.Activation({2, groups * n, 3}), p.Constant({groups * n, Pick(1, 4), 2})});
  if (PickBool())
    return p.b().Emit(MatMul{.transpose_b = PickBool()},
                      {p.Activation({n, n}), p.Constant({n, n})});
  return p.b().Emit(Linear{.has_bias = true},
                    {p.Activation({3, n}), p.Constant({5, n}), p.Constant({5})});
}

}  // namespace netparity::test
