#include "rewrite/pass_testing.h"

#include <cmath>

#include "graph/error.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate.h"
#include "rewrite/pipeline.h"

namespace netparity::test {

Graph ExpectFiresAndKeepsResults(const std::string& pass, const Example& example, int sites) {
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
      const bool close = error <= 1e-11 * (1 + std::abs(expected.At(i)));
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

}  // namespace netparity::test
