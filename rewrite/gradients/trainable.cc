#include "rewrite/gradients/trainable.h"

#include <algorithm>

#include "graph/analysis/extract.h"
#include "graph/builder.h"

namespace netparity {

Trainable ForTraining(const Graph& model, float momentum) {
  Trainable result = {model.Clone()};
  Graph& graph = result.graph;
  const auto make_input = [&](Value value) {
    const Node& constant = value.producer();
    if (!constant.Is<Constant>()) return value;
    const Value input = graph.Add(Input{value.type()}, {}, {.before = &constant}).output();
    graph.SwapNames(value, input);
    result.state.emplace(input.name(), constant.As<Constant>().value);
    graph.ReplaceUses(value, input);
    graph.RemoveIfUnused(constant);
    return input;
  };
  for (const Node* node : ComputedNodes(graph)) {
    if (!IsOneOf<Conv, Linear, MatMul, Lstm, BatchNorm, BatchNormTraining, LayerNorm>(node->op()))
      continue;
    for (size_t i = 1; i < std::min<size_t>(node->inputs().size(), node->Is<Lstm>() ? 4 : 3); ++i) {
      if (node->input(i).producer().Is<Constant>())
        result.parameters.push_back(make_input(node->input(i)).name());
    }
    if (!node->Is<BatchNorm>()) continue;
    const Values running = {make_input(node->input(3)), make_input(node->input(4))};
    const double samples = static_cast<double>(node->output().type().element_count()) /
                           static_cast<double>(node->output().shape()[1]);
    ReplaceNode(graph, *node, [&](Builder& b) {
      const Values results = b.EmitAll(BatchNormTraining{node->As<BatchNorm>().epsilon},
                                       {node->input(0), node->input(1), node->input(2)});
      for (const size_t i : {0, 1}) {
        // The running variance is the unbiased one.
        const double share = momentum * (i == 1 && samples > 1 ? samples / (samples - 1) : 1);
        graph.AddOutput(running[i].name(),
                        b.Add(b.Mul(running[i], b.ScalarLike(running[i], 1.0 - momentum)),
                              b.Mul(results[i + 1], b.ScalarLike(running[i], share))));
      }
      return Values{results[0]};
    });
  }
  return result;
}

}  // namespace netparity
