#include "graph/spell_out.h"

#include <string>
#include <utility>
#include <variant>

#include "graph/builder.h"
#include "graph/error.h"

namespace netparity {
namespace {

Value SpellLayer(Builder& b, Op op, const Values& operands) {
  const PostOps post_ops = std::exchange(*PostOpsOf(op), {});
  auto extra = operands.end() - post_ops.operand_count();
  Values inputs(operands.begin(), extra);
  if (auto* product = std::get_if<MatMul>(&op)) {
    for (const size_t i : {0, 1}) {
      if (!std::exchange(i == 0 ? product->transpose_a : product->transpose_b, false)) continue;
      inputs[i] = b.Transposed(inputs[i], MatrixTransposeOrder(inputs[i].rank()));
    }
  }
  Value result = b.Emit(op, inputs);
  for (const PostOps::Step& step : post_ops.steps) {
    const auto* unary = std::get_if<Unary>(&step);
    result = unary != nullptr ? b.Emit(*unary, {result})
                              : b.Emit(std::get<Binary>(step), {result, *extra++});
  }
  return result;
}

Values Decompose(Builder& b, const Op& op, const Values& operands) {
  if (IsFused(op)) {
    return {IsOneOf<Unary>(op) ? b.Mul(operands[0], b.Apply(UnaryKind::kSigmoid, operands[0]))
                               : SpellLayer(b, op, operands)};
  }
  return std::visit(
      [&]<typename T>(const T& typed) -> Values {
        if constexpr (Decomposes<T>) return typed.Decompose(b, operands);
        FailInternal("{} is no composite", T::kName);
      },
      op);
}

// Takes each composite apart as it is emitted.
class PartBuilder final : public Builder {
 public:
  PartBuilder(Builder& outer, const KeepWhole& keep)
      : Builder(outer.graph()), outer_(&outer), keep_(&keep) {}

  Values EmitAll(Op op, Values inputs) override {
    Values whole = outer_->EmitAll(std::move(op), std::move(inputs));
    const Node& node = whole[0].producer();
    if (!node.is_computed() || !IsComposite(node.op()) || (*keep_)(node)) return whole;
    return Decompose(*this, node.op(), node.inputs());
  }

 private:
  Builder* outer_;
  const KeepWhole* keep_;
};

}  // namespace

bool IsFused(const Op& op) {
  if (const auto* unary = std::get_if<Unary>(&op)) return unary->kind == UnaryKind::kSilu;
  if (const auto* product = std::get_if<MatMul>(&op)) return *product != MatMul{};
  const PostOps* post_ops = PostOpsOf(op);
  return post_ops != nullptr && !post_ops->steps.empty();
}

bool IsComposite(const Op& op) {
  return IsFused(op) || std::visit([]<typename T>(const T&) { return Decomposes<T>; }, op);
}

void ReplaceByParts(Graph& graph, const Node& node, const KeepWhole& keep) {
  ReplaceNode(graph, node, [&](Builder& outer) {
    PartBuilder b(outer, keep);
    return Decompose(b, node.op(), node.inputs());
  });
}

Graph SpellOut(const Graph& graph, const KeepWhole& keep) {
  Graph plain = graph.Clone();
  plain.RemoveUnusedNodes();
  for (auto next = plain.nodes().begin(); next != plain.nodes().end();) {
    const Node& node = *next++;
    if (node.Is<Copy>()) {
      ReplaceNode(plain, node, [&](Builder& /*b*/) { return node.inputs(); });
    } else if (node.is_computed() && IsComposite(node.op()) && !keep(node)) {
      ReplaceByParts(plain, node, keep);
    }
  }
  plain.RemoveUnusedNodes();
  return plain;
}

Graph Decomposition(const Op& op, TypeSpan operands) {
  Graph graph;
  Values inputs;
  for (const TensorType& type : operands)
    inputs.push_back(graph.AddInput(std::to_string(inputs.size()), type));
  Builder b(graph);
  for (const Value result : Decompose(b, op, inputs))
    graph.AddOutput(std::to_string(graph.outputs().size()), result);
  return graph;
}

}  // namespace netparity
