#include "graph/ops/reduction.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity {
namespace {

TensorType NumbersAlong(TypeSpan operands, int64_t axis) {
  RequireOperandCount(operands, 1);
  RequireAxis(operands[0], axis);
  Require(operands[0].dtype != DType::kBool, "takes numbers, got {}", operands[0]);
  return operands[0];
}

}  // namespace

void Reduce::Fields(FieldVisitor& visit) {
  visit("kind", kind);
  visit("axes", axes);
}

Types Reduce::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  if (kind == ReduceKind::kMean) RequireFloats(operands);
  Require(!axes.empty() && std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end(),
          "the axes must ascend, got {}", ToString(axes));
  TensorType result = kind == ReduceKind::kSum || kind == ReduceKind::kProduct
                          ? NumbersAlong(operands, axes[0])
                          : operands[0];
  for (const int64_t axis : axes) {
    RequireAxis(operands[0], axis);
    result.shape[axis] = 1;
  }
  return {result};
}

void ArgMax::Fields(FieldVisitor& visit) { visit("axis", axis); }

Types ArgMax::Infer(TypeSpan operands) const {
  Shape shape = NumbersAlong(operands, axis).shape;
  Require(shape[axis] > 0, "axis {} of {} is empty", axis, operands[0]);
  shape[axis] = 1;
  return {{DType::kI64, shape}};
}

void CumSum::Fields(FieldVisitor& visit) {
  visit("axis", axis);
  visit("multiplies", multiplies);
}

Types CumSum::Infer(TypeSpan operands) const { return {NumbersAlong(operands, axis)}; }

}  // namespace netparity
