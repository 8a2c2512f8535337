#include "graph/analysis/cost.h"

#include <algorithm>

namespace netparity {
namespace {

double Size(Value value) { return static_cast<double>(value.type().element_count()); }

// The elements of the weights for each index of their first axis.
double RowSize(Value weights) {
  return static_cast<double>(ElementCount(weights.shape(), 1, weights.rank()));
}

}  // namespace

bool IsDataMovement(const Op& op) {
  return IsOneOf<Input, Constant, Identity, Copy, Reshape, Transpose, Concat, Slice, Expand, Pad,
                 Gather, GatherElements, GatherNd>(op);
}

double FlopCount(const Node& node) {
  const Op& op = node.op();
  if (!node.is_computed() || IsDataMovement(op)) return 0;
  const Value x = node.input(0);
  const double results = Size(node.output());
  if (IsOneOf<Conv, Linear, BlockedLinear>(op)) return 2 * results * RowSize(node.input(1));
  if (node.Is<IntegerLayer>()) return 2 * results * RowSize(node.input(3));
  if (node.Is<ConvWeightGradient>()) return 2 * Size(node.input(1)) * RowSize(node.output());
  if (node.Is<Formula>())
    return results * static_cast<double>(node.As<Formula>().steps.steps.size());
  if (node.Is<ConvTranspose>()) return 2 * Size(x) * RowSize(node.input(1));
  if (node.Is<MatMul>())
    return 2 * results *
           static_cast<double>(x.shape()[x.rank() - (node.As<MatMul>().transpose_a ? 2 : 1)]);
  if (node.Is<Attention>())
    return 2 * (Size(x) + results) * static_cast<double>(node.input(1).shape().back());
  if (const auto* attention = std::get_if<GroupedAttention>(&op)) {
    const int64_t past = attention->has_past ? node.inputs().back().shape()[2] : 0;
    return 2 * (Size(x) + results) * static_cast<double>(past + node.input(1).shape()[2]);
  }
  if (IsOneOf<Lstm, Gru>(op)) {
    return 2 * static_cast<double>(ElementCount(x.shape(), 0, 2)) *
           (Size(node.input(1)) + Size(node.input(2)));
  }
  if (node.Is<Pool>()) return results * static_cast<double>(ElementCount(node.As<Pool>().kernel));
  if (node.Is<Blend>()) return 2 * results * RowSize(node.input(1));
  if (node.Is<Lrn>()) return results * static_cast<double>(node.As<Lrn>().size);
  return std::max(results, Size(x));
}

double FlopCount(const Graph& graph) {
  double total = 0;
  for (const Node& node : graph.nodes()) total += FlopCount(node);
  return total;
}

}  // namespace netparity
