#include "graph/ops/movement.h"

#include <algorithm>
#include <cstdlib>

#include "graph/error.h"

namespace netparity {

Types Identity::Infer(TypeSpan operands) {
  RequireOperandCount(operands, 1);
  return {operands[0]};
}

void Reshape::Fields(FieldVisitor& visit) { visit("shape", shape); }

Types Reshape::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  if (ElementCount(shape) != operands[0].element_count())
    Fail("cannot reshape {} to {}", operands[0], ToString(shape));
  return {{operands[0].dtype, shape}};
}

void Transpose::Fields(FieldVisitor& visit) { visit("order", order); }

Types Transpose::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  const TensorType& x = operands[0];
  if (!std::ranges::is_permutation(order, Iota(x.rank())))
    Fail("{} does not permute the axes of {}", ToString(order), x);
  return {{x.dtype, Permuted(x.shape, order)}};
}

void Concat::Fields(FieldVisitor& visit) {
  visit("axis", axis);
  visit("in_place", in_place);
}

Types Concat::Infer(TypeSpan operands) const {
  Require(!operands.empty(), "takes at least one operand");
  RequireAxis(operands[0], axis);
  TensorType result = operands[0];
  for (const TensorType& operand : operands.subspan(1)) {
    RequireAxis(operand, axis);
    TensorType expected = result;
    expected.shape[axis] = operand.shape[axis];
    Require(operand == expected, "cannot join {} and {} along axis {}", operands[0], operand, axis);
    result.shape[axis] += operand.shape[axis];
  }
  return {result};
}

void Slice::Fields(FieldVisitor& visit) {
  visit("starts", starts);
  visit("steps", steps);
  visit("shape", shape);
}

Types Slice::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  const TensorType& x = operands[0];
  const size_t rank = x.shape.size();
  Require(starts.size() == rank && steps.size() == rank && shape.size() == rank,
          "starts, steps and shape need an entry for each axis of {}", x);
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t start = starts[axis];
    const int64_t step = steps[axis];
    Require(step != 0 && step != INT64_MIN && shape[axis] >= 0, "bad step or size on axis {}",
            axis);
    if (shape[axis] == 0) continue;
    Require(0 <= start && start < x.shape[axis], "start {} is outside axis {} of {}", start, axis,
            x);
    const int64_t room = step > 0 ? x.shape[axis] - 1 - start : start;
    Require(shape[axis] - 1 <= room / std::abs(step), "the slice leaves axis {} of {}", axis, x);
  }
  return {{x.dtype, shape}};
}

void Expand::Fields(FieldVisitor& visit) { visit("shape", shape); }

Types Expand::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  if (BroadcastShapes(operands[0].shape, shape) != shape)
    Fail("cannot expand {} to {}", operands[0], ToString(shape));
  return {{operands[0].dtype, shape}};
}

void Pad::Fields(FieldVisitor& visit) {
  visit("before", before);
  visit("after", after);
}

Types Pad::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 2);
  RequireOneDType(operands);
  RequireShape("the padding value", operands[1], {});
  TensorType result = operands[0];
  Require(before.size() == result.shape.size() && after.size() == before.size(),
          "before and after need an entry for each axis of {}", result);
  for (size_t axis = 0; axis < before.size(); ++axis) {
    // Counting rejects negative and absurd pads.
    result.shape[axis] += ElementCount({&before[axis], 1}) + ElementCount({&after[axis], 1});
  }
  return {result};
}

}  // namespace netparity
