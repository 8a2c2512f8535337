// Slice(Layer(x)) => Layer(Slice(x)), for layers that treat each row alone. A decoder then computes
// only the row of logits that is wanted.

#include <algorithm>
#include <optional>
#include <ranges>

#include "graph/analysis/extract.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

bool IsProduct(const Node& node) {
  return node.op() == Op(MatMul{}) ||
         (node.Is<Linear>() && node.As<Linear>().post_ops.steps.empty());
}

// The operand whose rows are the result's, if the others are the same for every row.
std::optional<size_t> RowOperand(const Node& node) {
  if (!node.is_computed()) return std::nullopt;
  if (IsOneOf<Unary, Cast, Confine, LayerNorm, RmsNorm>(node.op())) return 0;
  if (IsProduct(node)) return node.input(1).rank() == 2 ? std::optional(0) : std::nullopt;
  for (size_t side = 0; side < 2 && node.Is<Binary>(); ++side) {
    if (node.input(side).shape() == node.output().shape() && node.input(1 - side).rank() <= 1)
      return side;
  }
  return std::nullopt;
}

Outcome HoistSlice(const Node& root) {
  constexpr size_t kLongest = 16;
  if (!root.Is<Slice>() || root.output().rank() < 2) return NoMatch();
  Nodes chain;
  Value x = root.input(0);
  for (; x.use_count() == 1 && chain.size() < kLongest && RowOperand(x.producer());
       x = x.producer().input(RowOperand(x.producer()).value()))
    chain.push_back(&x.producer());
  if (std::ranges::none_of(chain, [](const Node* node) { return IsProduct(*node); }))
    return NoMatch();
  Slice slice = root.As<Slice>();
  if (slice.shape.back() != root.input(0).shape().back() || slice.steps.back() != 1)
    return Declined("the slice does not keep whole rows");
  slice.shape.back() = x.shape().back();
  std::ranges::reverse(chain);
  Nodes absorbed = chain;
  absorbed.push_back(&root);
  return Replace(absorbed, [=](Builder& b) {
    Value rows = b.Emit(slice, {x});
    for (const Node* node : chain) {
      Values operands = node->inputs();
      operands[RowOperand(*node).value()] = rows;
      rows = b.Emit(node->op(), operands);
    }
    return rows;
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "HoistSlice",
                  .description = "computes only those rows of a matrix product that a slice keeps",
                  .run = ApplyEverywhere(HoistSlice)});

}  // namespace
}  // namespace netparity
