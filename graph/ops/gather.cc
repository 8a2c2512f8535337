#include "graph/ops/gather.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity {
namespace {

void RequireIndices(TypeSpan operands) {
  RequireOperandCount(operands, 2);
  Require(IsInteger(operands[1].dtype), "the indices must be integers, got {}", operands[1]);
}

void RequireRows(TypeSpan operands, int64_t index_rank) {
  RequireOperandCount(operands, 3);
  RequireOneDType(Types{operands[0], operands[2]});
  Require(operands[0].rank() == 2 && operands[1].rank() == index_rank &&
              operands[1].dtype == DType::kI64,
          "indices {} do not fit {}", operands[1], operands[0]);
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

void Scatter::Fields(FieldVisitor& visit) { visit("kind", kind); }

Types Scatter::Infer(TypeSpan operands) const {
  RequireRows(operands, 1);
  RequireShape("the updates", operands[2], {operands[1].shape[0], operands[0].shape[1]});
  Require(operands[0].dtype != DType::kBool || kind == ScatterKind::kAssign, "cannot {} booleans",
          EnumName(kind));
  return {operands[0]};
}

Types Blend::Infer(TypeSpan operands) {
  RequireRows(operands, 2);
  RequireFloats(operands.first(1));
  RequireShape("the weights", operands[2], operands[1].shape);
  Require(operands[1].shape[1] > 0, "it has no taps");
  return {{operands[0].dtype, {operands[1].shape[0], operands[0].shape[1]}}};
}

int64_t ResolveIndex(int64_t index, int64_t extent) {
  Require(-extent <= index && index < extent, "index {} is out of range for a dimension of {}",
          index, extent);
  return index < 0 ? index + extent : index;
}

}  // namespace netparity
