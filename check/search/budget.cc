#include "check/search/budget.h"

#include "graph/analysis/cost.h"

namespace netparity::search {

constexpr double kPerElement = 60;

double WorkOf(const Trace& trace) {
  double work = WorkOfNodes(trace.size());
  for (const TracedNode& node : trace) {
    // A weight is only moved, and only once.
    if (!node.is_folded() || node.inputs.empty() || node.type == "Transpose" ||
        node.type == "Identity")
      continue;
    work += kPerElement * static_cast<double>(node.outputs[0].type.element_count());
  }
  return work;
}

double WorkOf(const Graph& graph) {
  constexpr double kPerWeight = 15;
  const auto size = [](Value value) { return static_cast<double>(value.type().element_count()); };
  double work = WorkOfNodes(4);
  // Drawing an input and judging an output take several passes.
  for (const Value input : graph.inputs()) work += 10 * kPerElement * size(input);
  for (const auto& [name, value] : graph.outputs()) work += 10 * kPerElement * size(value);
  for (const Node& node : graph.nodes()) {
    if (!node.is_computed()) continue;
    work += WorkOfNodes(1) + FlopCount(node) + (kPerElement * size(node.output()));
    // A recurrent layer is unrolled.
    if (IsOneOf<Lstm, Gru>(node.op())) work += WorkOfNodes(16 * node.input(0).shape()[0]);
    if (IsDataMovement(node.op())) continue;
    for (const Value input : node.inputs())
      work += input.is_constant() ? kPerWeight * size(input) : 0;
  }
  return work;
}

}  // namespace netparity::search
