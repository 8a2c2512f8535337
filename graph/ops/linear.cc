#include "graph/ops/linear.h"

#include "graph/error.h"

namespace netparity {

void Linear::Fields(FieldVisitor& visit) {
  visit("has_bias", has_bias);
  visit("post_ops", post_ops);
}

Types Linear::Infer(TypeSpan operands) const {
  const size_t own = has_bias ? 3 : 2;
  RequireOperandCount(operands, own + post_ops.operand_count());
  RequireFloats(operands);
  const TensorType& weights = operands[1];
  TensorType result = operands[0];
  RequireRankAtLeast(result, 1);
  Require(weights.rank() == 2, "the weights must be a matrix, got {}", weights);
  Require(result.shape.back() == weights.shape[1],
          "input {} has {} features, but weights {} take {}", result, result.shape.back(), weights,
          weights.shape[1]);
  if (has_bias) RequireShape("the bias", operands[2], {weights.shape[0]});
  result.shape.back() = weights.shape[0];
  post_ops.Check(result, operands.subspan(own));
  return {result};
}

}  // namespace netparity
