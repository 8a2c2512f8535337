#include "graph/ops/gather.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity {
namespace {

void RequireIndices(TypeSpan operands) {
  RequireOperandCount(operands, 2);
  Require(IsInteger(operands[1].dtype), "the indices must be integers, got {}", operands[1]);
}

}  // namespace

void Gather::Fields(FieldVisitor& visit) { visit("axis", axis); }

Types Gather::Infer(TypeSpan operands) const {
  RequireIndices(operands);
  RequireAxis(operands[0], axis);
  TensorType result = operands[0];
  result.shape.insert(result.shape.erase(result.shape.begin() + axis), operands[1].shape.begin(),
                      operands[1].shape.end());
  return {result};
}

void GatherElements::Fields(FieldVisitor& visit) { visit("axis", axis); }

Types GatherElements::Infer(TypeSpan operands) const {
  RequireIndices(operands);
  RequireAxis(operands[0], axis);
  Shape limits = operands[0].shape;
  limits[axis] = INT64_MAX;
  Require(std::ranges::equal(operands[1].shape, limits, std::less_equal()),
          "indices {} do not fit {}", operands[1], operands[0]);
  return {{operands[0].dtype, operands[1].shape}};
}

void GatherNd::Fields(FieldVisitor& visit) { visit("batch_axes", batch_axes); }

Types GatherNd::Infer(TypeSpan operands) const {
  RequireIndices(operands);
  const TensorType& x = operands[0];
  Shape shape = operands[1].shape;
  RequireAxis(operands[1], batch_axes);
  const int64_t indexed = batch_axes + shape.back();
  Require(batch_axes < indexed && indexed <= x.rank() &&
              std::equal(shape.begin(), shape.begin() + batch_axes, x.shape.begin()),
          "indices {} do not fit {}", operands[1], x);
  shape.pop_back();
  shape.insert(shape.end(), x.shape.begin() + indexed, x.shape.end());
  return {{x.dtype, shape}};
}

int64_t ResolveIndex(int64_t index, int64_t extent) {
  Require(-extent <= index && index < extent, "index {} is out of range for a dimension of {}",
          index, extent);
  return index < 0 ? index + extent : index;
}

}  // namespace netparity
