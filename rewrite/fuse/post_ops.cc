#include "rewrite/fuse/post_ops.h"

namespace netparity {

bool IsLayerResult(Value value) {
  return value.producer().is_computed() && PostOpsOf(value.producer().op()) != nullptr;
}

std::optional<std::string> PostOpObstacle(Value result) {
  // oneDNN takes 32, but each step holds registers that the layer's own loop needs.
  constexpr size_t kMostSteps = 8;
  if (result.use_count() > 1) return "the layer's result is used elsewhere";
  if (PostOpsOf(result.producer().op())->steps.size() >= kMostSteps) {
    return "the layer has too many post-ops";
  }
  return std::nullopt;
}

Outcome AppendPostOp(const Node& layer, const Node& root, PostOps::Step step, Values operands) {
  Op fused = layer.op();
  PostOpsOf(fused)->steps.push_back(step);
  operands.insert(operands.begin(), layer.inputs().begin(), layer.inputs().end());
  return Replace({&layer, &root},
                 [fused, operands](Builder& b) { return b.Emit(fused, operands); });
}

Outcome AppendBinary(const Node& root, bool commutes) {
  Outcome outcome = NoMatch();
  for (const size_t side : {1, 0}) {
    const Value result = root.input(side);
    const Value operand = root.input(1 - side);
    if (!IsLayerResult(result) || (side == 1 && !commutes)) continue;
    if (operand.shape() != result.shape()) return Declined("the operands broadcast");
    const auto obstacle = PostOpObstacle(result);
    if (!obstacle) return AppendPostOp(result.producer(), root, root.As<Binary>(), {operand});
    outcome = Declined(*obstacle);
  }
  return outcome;
}

}  // namespace netparity
