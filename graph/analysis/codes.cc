#include "graph/analysis/codes.h"

#include <algorithm>

namespace netparity {

bool HasQuantizers(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return node.is_computed() && IsOneOf<Quantize, Snap, IntegerLayer>(node.op());
  });
}

const Node* DequantizeBehind(Value value) {
  while (IsOneOf<Identity, Reshape, Transpose>(value.producer().op()))
    value = value.producer().input(0);
  return value.producer().Is<Dequantize>() ? &value.producer() : nullptr;
}

bool AreEqual(Value a, Value b) {
  return a == b || (a.producer().Is<Constant>() && a.producer().op() == b.producer().op());
}

const Node* UndoneQuantize(const Node& dequantize) {
  if (!dequantize.Is<Dequantize>() || dequantize.As<Dequantize>().block > 1) return nullptr;
  const Node& node = dequantize.input(0).producer();
  const bool undoes = node.Is<Quantize>() && AreEqual(node.input(1), dequantize.input(1)) &&
                      AreEqual(node.input(2), dequantize.input(2));
  return undoes ? &node : nullptr;
}

}  // namespace netparity
