#include "graph/ops/selection.h"

#include "graph/error.h"

namespace netparity {

void TopK::Fields(FieldVisitor& visit) {
  visit("axis", axis);
  visit("count", count);
  visit("ascends", ascends);
}

Types TopK::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  RequireAxis(operands[0], axis);
  Shape shape = operands[0].shape;
  Require(0 <= count && count <= shape[axis], "cannot take {} from axis {} of {}", count, axis,
          operands[0]);
  shape[axis] = count;
  return {{DType::kI64, shape}};
}

void Suppress::Fields(FieldVisitor& visit) { visit("most", most); }

Types Suppress::Infer(TypeSpan operands) {
  RequireOperandCount(operands, 3);
  RequireFloats(Types{operands[0], operands[2]});
  const TensorType& candidates = operands[1];
  Require(candidates.dtype == DType::kBool && candidates.rank() == 2,
          "the candidates must be a matrix of booleans, got {}", candidates);
  RequireShape("the boxes", operands[0], {candidates.shape[0], candidates.shape[1], 4});
  RequireShape("the threshold", operands[2], {});
  return {candidates};
}

}  // namespace netparity
