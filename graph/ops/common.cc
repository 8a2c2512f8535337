#include "graph/ops/common.h"

#include "graph/error.h"

namespace netparity {

void RequireOperandCount(TypeSpan operands, size_t count) {
  Require(operands.size() == count, "takes {} operands, got {}", count, operands.size());
}

void RequireOneDType(TypeSpan operands) {
  for (const TensorType& operand : operands) {
    Require(operand.dtype == operands[0].dtype, "operands {} and {} differ in type", operands[0],
            operand);
  }
}

void RequireFloats(TypeSpan operands) {
  Require(IsFloat(operands[0].dtype), "takes floating-point operands, got {}", operands[0]);
  RequireOneDType(operands);
}

void RequireRankAtLeast(const TensorType& operand, int64_t rank) {
  Require(operand.rank() >= rank, "needs at least {} dimensions, got {}", rank, operand);
}

void RequireAxis(const TensorType& operand, int64_t axis) {
  Require(0 <= axis && axis < operand.rank(), "no axis {} in {}", axis, operand);
}

void RequireShape(std::string_view role, const TensorType& operand, const Shape& shape) {
  if (operand.shape == shape) return;
  Fail("{} must have shape {}, got {}", role, ToString(shape), operand);
}

Shape CommonShape(TypeSpan operands) {
  Shape shape;
  for (const TensorType& operand : operands) {
    const std::optional<Shape> wider = BroadcastShapes(shape, operand.shape);
    if (!wider) Fail("shapes {} and {} do not broadcast", ToString(shape), ToString(operand.shape));
    shape = *wider;
  }
  return shape;
}

}  // namespace netparity
