#include "rewrite/gradients/differentiate.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "graph/gradient_name.h"
#include "graph/spell_out.h"
#include "rewrite/gradients/tape.h"

namespace netparity {
namespace {

Builder BuilderFor(Graph& graph, const Node& node) {
  return Builder(graph,
                 {.names = {GradientName(node.name()) + ".part"}, .sources = node.sources()});
}

void PullBack(Graph& graph, Tape& tape, const Node& node) {
  Builder b = BuilderFor(graph, node);
  for (const Value result : node.outputs()) {
    const std::optional<Value> dy = tape.Total(b, result);
    if (!dy) continue;
    const bool done = result.index() == 0 &&
                      (PullBackElementwise(b, tape, node, *dy) ||
                       PullBackLayer(b, tape, node, *dy) || PullBackMovement(b, tape, node, *dy));
    if (!done) FailUnsupported("{}: it has no gradient here", Describe(node));
  }
}

}  // namespace

Graph Differentiate(const Graph& model, const std::vector<std::string>& outputs,
                    const std::vector<std::string>& inputs) {
  Graph graph = SpellOut(
      model, [](const Node& node) { return !IsFused(node.op()) && HasLayerRule(node.op()); });
  for (const Node* node : ComputedNodes(graph)) graph.SetBackend(*node, kReferenceBackend);
  Values wanted;
  for (const std::string& name : inputs) {
    const auto input = std::ranges::find(graph.inputs(), name, &Value::name);
    Require(input != graph.inputs().end() && IsFloat(input->dtype()),
            "there is no floating-point input named {}", name);
    wanted.push_back(*input);
  }
  const Nodes forward = ComputedNodes(graph);

  Tape tape(graph, wanted);
  for (const std::string& name : outputs) {
    const std::optional<Value> output = graph.FindOutput(name);
    if (!output) Fail("there is no output named {}", name);
    const Value gradient = graph.AddInput(GradientName(name), output->type());
    tape.Add(*output, [&] { return gradient; });
  }
  for (const Node* node : std::views::reverse(forward)) PullBack(graph, tape, *node);
  for (const Value input : wanted) {
    Builder b = BuilderFor(graph, input.producer());
    const std::optional<Value> total = tape.Total(b, input);
    graph.AddOutput(GradientName(input.name()), total ? *total : b.Filled(input.type(), 0));
  }
  graph.RemoveUnusedNodes();
  return graph;
}

}  // namespace netparity
