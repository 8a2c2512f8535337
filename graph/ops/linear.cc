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

void MatMul::Fields(FieldVisitor& visit) { visit("post_ops", post_ops); }

Types MatMul::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 2 + post_ops.operand_count());
  RequireOneDType(operands);
  const TensorType& a = operands[0];
  const TensorType& b = operands[1];
  Require(a.dtype != DType::kBool && a.rank() >= 2 && b.rank() >= 2 &&
              a.shape.back() == b.shape[b.rank() - 2],
          "cannot multiply {} by {}", a, b);
  const auto batch = [](TensorType type) {
    type.shape.resize(type.shape.size() - 2);
    return type;
  };
  TensorType result{a.dtype, CommonShape(Types{batch(a), batch(b)})};
  result.shape.insert(result.shape.end(), {a.shape[a.rank() - 2], b.shape.back()});
  post_ops.Check(result, operands.subspan(2));
  return {result};
}

}  // namespace netparity
