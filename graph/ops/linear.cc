#include "graph/ops/linear.h"

#include <algorithm>

#include "graph/builder.h"
#include "graph/error.h"
#include "graph/gradient_formulas.h"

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

Values Linear::Decompose(Builder& b, const Values& operands) const {
  const Value x = operands[0];
  Value y = b.Emit(MatMul{}, {AsRows(b, x), b.Transposed(operands[1], {1, 0})});
  if (has_bias) y = b.Add(y, operands[2]);
  Shape shape = x.shape();
  shape.back() = y.shape().back();
  return {b.Reshaped(y, shape)};
}

void MatMul::Fields(FieldVisitor& visit) {
  visit("transpose_a", transpose_a);
  visit("transpose_b", transpose_b);
  visit("post_ops", post_ops);
}

Types MatMul::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 2 + post_ops.operand_count());
  RequireOneDType(operands);
  TensorType a = operands[0];
  TensorType b = operands[1];
  if (transpose_a) a.shape = Permuted(a.shape, MatrixTransposeOrder(a.rank()));
  if (transpose_b) b.shape = Permuted(b.shape, MatrixTransposeOrder(b.rank()));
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

void Attention::Fields(FieldVisitor& visit) {
  visit("has_mask", has_mask);
  visit("nan_to_zero", nan_to_zero);
}

Types Attention::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, has_mask ? 5 : 4);
  RequireFloats(operands);
  RequireShape("the scale", operands[3], {});
  const TensorType scores = MatMul{}.Infer(operands.first(2))[0];
  const TensorType result = MatMul{}.Infer(Types{scores, operands[2]})[0];
  for (const TensorType& operand : operands.first(3)) {
    Require(operand.rank() == result.rank() &&
                std::equal(result.shape.begin(), result.shape.end() - 2, operand.shape.begin()),
            "{} must have the leading axes of {}", operand, result);
  }
  Require(!has_mask || BroadcastShapes(operands.back().shape, scores.shape) == scores.shape,
          "the mask {} does not broadcast to {}", operands.back(), scores);
  return {result};
}

Values Attention::Decompose(Builder& b, const Values& operands) const {
  Value scores = b.Mul(b.Emit(MatMul{}, {operands[0], operands[1]}), operands[3]);
  if (has_mask) scores = b.Add(scores, operands[4]);
  Value weights = b.Emit(Softmax{scores.rank() - 1}, {scores});
  if (nan_to_zero) {
    const Value is_nan = b.Emit(Compare{CompareKind::kNotEqual}, {weights, weights});
    weights = b.Emit(Select{}, {is_nan, b.ScalarLike(weights, 0), weights});
  }
  return {b.Emit(MatMul{}, {weights, operands[2]})};
}

Ints MatrixTransposeOrder(int64_t rank) {
  Require(rank >= 2, "a matrix has at least 2 dimensions, got {}", rank);
  Ints order = Iota(rank);
  std::swap(order[rank - 1], order[rank - 2]);
  return order;
}

}  // namespace netparity
