#include "graph/ops/transformer.h"

#include "graph/builder.h"
#include "graph/error.h"

namespace netparity {

void RmsNorm::Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }

Types RmsNorm::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 2);
  RequireFloats(operands);
  RequireRankAtLeast(operands[0], 1);
  Require(epsilon >= 0, "epsilon must not be negative, got {}", epsilon);
  RequireShape("the scale", operands[1], {operands[0].shape.back()});
  return {operands[0]};
}

Values RmsNorm::Decompose(Builder& b, const Values& operands) const {
  const Value x = operands[0];
  const Value mean = b.Emit(Reduce{ReduceKind::kMean, {x.rank() - 1}}, {b.Mul(x, x)});
  const Value root = b.Apply(UnaryKind::kSqrt, b.Add(mean, b.ScalarLike(x, epsilon)));
  return {b.Mul(b.Div(x, root), operands[1])};
}

Types Rotation::Infer(TypeSpan operands) {
  RequireOperandCount(operands, 3);
  RequireFloats(operands);
  for (const TensorType& operand : operands) RequireRankAtLeast(operand, 1);
  const int64_t width = operands[0].shape.back();
  Require(width % 2 == 0, "the last axis of {} has no two halves", operands[0]);
  RequireShape("the sines", operands[2], operands[1].shape);
  Shape table = operands[1].shape;
  const bool fits = table.back() == width || table.back() == width / 2;
  table.back() = width;
  Require(fits && BroadcastShapes(table, operands[0].shape) == operands[0].shape,
          "the tables {} do not suit {}", operands[1], operands[0]);
  return {operands[0]};
}

Values Rotation::Decompose(Builder& b, const Values& operands) {
  const int64_t half = operands[0].shape().back() / 2;
  const auto part = [&](size_t operand, bool is_back) {
    const Value x = operands[operand];
    return b.Sliced(x, x.rank() - 1, is_back ? x.shape().back() - half : 0, half);
  };
  const Value front = part(0, false);
  const Value back = part(0, true);
  return {b.Emit(Concat{front.rank() - 1},
                 {b.Sub(b.Mul(front, part(1, false)), b.Mul(back, part(2, false))),
                  b.Add(b.Mul(back, part(1, true)), b.Mul(front, part(2, true)))})};
}

void GroupedAttention::Fields(FieldVisitor& visit) {
  visit("has_mask", has_mask);
  visit("has_past", has_past);
  visit("nan_to_zero", nan_to_zero);
}

Types GroupedAttention::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, past_operand() + (has_past ? 2 : 0));
  Types plain(operands.begin(), operands.begin() + past_operand());
  for (const TensorType& operand : operands.first(3))
    Require(operand.rank() == 4, "queries, keys and values have 4 axes, got {}", operand);
  const int64_t heads = operands[0].shape[1];
  const int64_t groups = operands[1].shape[1];
  Require(groups > 0 && heads % groups == 0 && operands[2].shape[1] == groups,
          "{} and {} cannot serve {} heads", operands[1], operands[2], heads);
  for (const size_t i : {1, 2}) {
    if (has_past) plain[i] = Concat{2}.Infer(Types{operands[past_operand() + i - 1], plain[i]})[0];
    plain[i].shape[1] = heads;
  }
  Require(operands[1].shape[2] == operands[2].shape[2], "{} and {} differ in length", operands[1],
          operands[2]);
  std::swap(plain[1].shape[2], plain[1].shape[3]);
  return Attention{has_mask}.Infer(plain);
}

Values GroupedAttention::Decompose(Builder& b, const Values& operands) const {
  Values plain(operands.begin(), operands.begin() + past_operand());
  for (const size_t i : {1, 2}) {
    if (has_past) plain[i] = b.Emit(Concat{2}, {operands[past_operand() + i - 1], plain[i]});
    plain[i] = RepeatHeads(b, plain[i], operands[0].shape()[1]);
  }
  plain[1] = b.Transposed(plain[1], MatrixTransposeOrder(4));
  return {b.Emit(Attention{has_mask, nan_to_zero}, plain)};
}

Value RepeatHeads(Builder& b, Value x, int64_t heads) {
  const Shape& shape = x.shape();
  Require(x.rank() == 4 && shape[1] > 0 && heads % shape[1] == 0, "{} cannot serve {} heads",
          x.type(), heads);
  if (shape[1] == heads) return x;
  const Value copies = b.Expanded(b.Reshaped(x, {shape[0], shape[1], 1, shape[2], shape[3]}),
                                  {shape[0], shape[1], heads / shape[1], shape[2], shape[3]});
  return b.Reshaped(copies, {shape[0], heads, shape[2], shape[3]});
}

}  // namespace netparity
