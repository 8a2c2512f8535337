#include "graph/ops/normalization.h"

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

}  // namespace

void BatchNorm::Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }

Types BatchNorm::Infer(TypeSpan operands) const {
  RequirePerChannel(operands, 4);
  RequireEpsilon(epsilon);
  return {operands[0]};
}

void BatchNormTraining::Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }

Types BatchNormTraining::Infer(TypeSpan operands) const {
  RequirePerChannel(operands, 2);
  RequireEpsilon(epsilon);
  Require(operands[0].element_count() > 0, "an empty batch has no statistics");
  return {operands[0], operands[1], operands[1]};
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

}  // namespace netparity
