#include "graph/ops/normalization.h"

#include "graph/builder.h"
#include "graph/error.h"

namespace netparity {
namespace {

// An input, then `count` vectors with one value for each of its channels.
void RequirePerChannel(TypeSpan operands, size_t count) {
  RequireOperandCount(operands, 1 + count);
  RequireFloats(operands);
  RequireRankAtLeast(operands[0], 2);
  for (const TensorType& operand : operands.subspan(1)) {
    RequireShape("each per-channel operand", operand, {operands[0].shape[1]});
  }
}

void RequireEpsilon(float epsilon) {
  Require(epsilon >= 0, "epsilon must not be negative, got {}", epsilon);
}

Value Deviation(Builder& b, Value variance, float epsilon) {
  return b.Apply(UnaryKind::kSqrt, b.Add(variance, b.ScalarLike(variance, epsilon)));
}

struct Standardized {
  Value x;
  Value mean;
  Value variance;
};

// Takes the mean away first, which keeps the digits of offset data.
Standardized Standardize(Builder& b, Value x, const Ints& axes, float epsilon) {
  const Reduce average = {ReduceKind::kMean, axes};
  const Value mean = b.Emit(average, {x});
  const Value centred = b.Sub(x, mean);
  const Value variance = b.Emit(average, {b.Mul(centred, centred)});
  return {b.Div(centred, Deviation(b, variance, epsilon)), mean, variance};
}

Value ScaledAndShifted(Builder& b, Value x, int64_t axis, Value scale, Value shift) {
  const Value scaled = b.Mul(x, b.AlongAxis(scale, axis, x.rank()));
  return b.Add(scaled, b.AlongAxis(shift, axis, x.rank()));
}

}  // namespace

void BatchNorm::Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }

Types BatchNorm::Infer(TypeSpan operands) const {
  RequirePerChannel(operands, 4);
  RequireEpsilon(epsilon);
  return {operands[0]};
}

Values BatchNorm::Decompose(Builder& b, const Values& operands) const {
  const Value factor = b.Div(operands[1], Deviation(b, operands[4], epsilon));
  return {
      ScaledAndShifted(b, operands[0], 1, factor, b.Sub(operands[2], b.Mul(operands[3], factor)))};
}

void BatchNormTraining::Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }

Types BatchNormTraining::Infer(TypeSpan operands) const {
  RequirePerChannel(operands, 2);
  RequireEpsilon(epsilon);
  Require(operands[0].element_count() > 0, "an empty batch has no statistics");
  return {operands[0], operands[1], operands[1]};
}

Values BatchNormTraining::Decompose(Builder& b, const Values& operands) const {
  Ints axes = Iota(operands[0].rank());
  axes.erase(axes.begin() + 1);
  const auto [x, mean, variance] = Standardize(b, operands[0], axes, epsilon);
  return {ScaledAndShifted(b, x, 1, operands[1], operands[2]),
          b.Reshaped(mean, operands[1].shape()), b.Reshaped(variance, operands[1].shape())};
}

void GroupNorm::Fields(FieldVisitor& visit) {
  visit("groups", groups);
  visit("epsilon", epsilon);
}

Types GroupNorm::Infer(TypeSpan operands) const {
  RequirePerChannel(operands, 2);
  RequireEpsilon(epsilon);
  Require(groups >= 1 && operands[0].shape[1] % groups == 0, "{} does not split into {} groups",
          operands[0], groups);
  return {operands[0]};
}

Values GroupNorm::Decompose(Builder& b, const Values& operands) const {
  const Shape& shape = operands[0].shape();
  const Value grouped = b.Reshaped(
      operands[0], {shape[0], groups, ElementCount(shape, 1, std::ssize(shape)) / groups});
  const Value x = b.Reshaped(Standardize(b, grouped, {2}, epsilon).x, shape);
  return {ScaledAndShifted(b, x, 1, operands[1], operands[2])};
}

void LayerNorm::Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }

Types LayerNorm::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 3);
  RequireFloats(operands);
  RequireRankAtLeast(operands[0], 1);
  RequireEpsilon(epsilon);
  RequireShape("the scale", operands[1], {operands[0].shape.back()});
  RequireShape("the bias", operands[2], {operands[0].shape.back()});
  return {operands[0]};
}

Values LayerNorm::Decompose(Builder& b, const Values& operands) const {
  const int64_t last = operands[0].rank() - 1;
  const Value x = Standardize(b, operands[0], {last}, epsilon).x;
  return {ScaledAndShifted(b, x, last, operands[1], operands[2])};
}

void Lrn::Fields(FieldVisitor& visit) {
  visit("size", size);
  visit("alpha", alpha);
  visit("beta", beta);
  visit("bias", bias);
}

Types Lrn::Infer(TypeSpan operands) const {
  RequirePerChannel(operands, 0);
  Require(1 <= size && size <= 1 << 20, "the size must lie between 1 and 2^20, got {}", size);
  return {operands[0]};
}

void Softmax::Fields(FieldVisitor& visit) {
  visit("axis", axis);
  visit("log", log);
}

Types Softmax::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  RequireFloats(operands);
  RequireAxis(operands[0], axis);
  return {operands[0]};
}

Values Softmax::Decompose(Builder& b, const Values& operands) const {
  const Value shifted = b.Sub(operands[0], b.Emit(Reduce{ReduceKind::kMax, {axis}}, operands));
  const Value powers = b.Apply(UnaryKind::kExp, shifted);
  const Value total = b.Emit(Reduce{ReduceKind::kSum, {axis}}, {powers});
  return {log ? b.Sub(shifted, b.Apply(UnaryKind::kLog, total)) : b.Div(powers, total)};
}

}  // namespace netparity
