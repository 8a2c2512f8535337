#include "graph/spell_out.h"

#include <utility>

#include "graph/builder.h"

namespace netparity {
namespace {

Value SpellUnary(Builder& b, const Unary& op, Value x) {
  return op.kind == UnaryKind::kSilu ? b.Mul(x, b.Apply(UnaryKind::kSigmoid, x)) : b.Emit(op, {x});
}

Value SpellAttention(Builder& b, const Attention& op, const Values& in) {
  Value scores = b.Mul(b.Emit(MatMul{}, {in[0], in[1]}), in[3]);
  if (op.has_mask) scores = b.Add(scores, in[4]);
  Value weights = b.Emit(Softmax{scores.rank() - 1}, {scores});
  if (op.nan_to_zero) {
    const Value is_nan = b.Emit(Compare{CompareKind::kNotEqual}, {weights, weights});
    weights = b.Emit(Select{}, {is_nan, b.ScalarLike(weights, 0), weights});
  }
  return b.Emit(MatMul{}, {weights, in[2]});
}

Value SpellLayer(Builder& b, const Node& node) {
  Op op = node.op();
  const PostOps post_ops = std::exchange(*PostOpsOf(op), {});
  auto extra = node.inputs().end() - post_ops.operand_count();
  Values inputs(node.inputs().begin(), extra);
  if (auto* product = std::get_if<MatMul>(&op)) {
    for (const size_t i : {0, 1}) {
      if (!std::exchange(i == 0 ? product->transpose_a : product->transpose_b, false)) continue;
      inputs[i] = b.Transposed(inputs[i], MatrixTransposeOrder(inputs[i].rank()));
    }
  }
  Value result = b.Emit(op, inputs);
  for (const PostOps::Step& step : post_ops.steps) {
    const auto* unary = std::get_if<Unary>(&step);
    result = unary != nullptr ? SpellUnary(b, *unary, result)
                              : b.Emit(std::get<Binary>(step), {result, *extra++});
  }
  return result;
}

Values SpellFormula(Builder& b, const Node& node) {
  return node.As<Formula>().Evaluate(
      node.inputs(), [&](const PostOps::Step& step, const Values& operands) {
        const auto* unary = std::get_if<Unary>(&step);
        return unary != nullptr ? SpellUnary(b, *unary, operands[0])
                                : b.Emit(std::get<Binary>(step), operands);
      });
}

bool IsFused(const Node& node) {
  if (node.Is<Unary>()) return node.As<Unary>().kind == UnaryKind::kSilu;
  if (node.Is<MatMul>()) return node.As<MatMul>() != MatMul{};
  const PostOps* post_ops = PostOpsOf(node.op());
  return IsOneOf<Attention, Formula>(node.op()) ||
         (post_ops != nullptr && !post_ops->steps.empty());
}

Value Spell(Builder& b, const Node& node) {
  if (node.Is<Copy>()) return node.input(0);
  if (node.Is<Unary>()) return SpellUnary(b, node.As<Unary>(), node.input(0));
  return node.Is<Attention>() ? SpellAttention(b, node.As<Attention>(), node.inputs())
                              : SpellLayer(b, node);
}

}  // namespace

Graph SpellOut(const Graph& graph, const std::function<bool(const Node&)>& keep) {
  Graph plain = graph.Clone();
  plain.RemoveUnusedNodes();
  for (auto next = plain.nodes().begin(); next != plain.nodes().end();) {
    const Node& node = *next++;
    const bool spells =
        node.Is<Copy>() || (node.is_computed() && IsFused(node) && !(keep && keep(node)));
    if (spells)
      ReplaceNode(plain, node, [&](Builder& b) {
        return node.Is<Formula>() ? SpellFormula(b, node) : Values{Spell(b, node)};
      });
  }
  return plain;
}

}  // namespace netparity
