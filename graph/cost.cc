#include "graph/cost.h"

namespace netparity {
namespace {

template <typename... Ops>
bool IsOneOf(const Op& op) {
  return (std::holds_alternative<Ops>(op) || ...);
}

// The operations behind one element of the first result.
int64_t FlopsPerResult(const Node& node) {
  if (node.Is<Conv>() || node.Is<Linear>()) {
    const Value weights = node.input(1);
    return 2 * ElementCount(weights.shape(), 1, weights.rank());
  }
  if (node.Is<Pool>()) return ElementCount(node.As<Pool>().kernel);
  if (node.Is<Lrn>()) return node.As<Lrn>().size;
  return 1;
}

}  // namespace

bool IsDataMovement(const Op& op) {
  return IsOneOf<Input, Constant, Identity, Copy, Reshape, Transpose, Concat, Slice>(op);
}

double FlopCount(const Node& node) {
  if (!node.is_computed() || IsDataMovement(node.op())) return 0;
  return static_cast<double>(node.output().type().element_count()) *
         static_cast<double>(FlopsPerResult(node));
}

double FlopCount(const Graph& graph) {
  double total = 0;
  for (const Node& node : graph.nodes()) total += FlopCount(node);
  return total;
}

}  // namespace netparity
