#include "graph/ops/gradients.h"

#include "graph/error.h"
#include "graph/ops/normalization.h"

namespace netparity {

void ConvWeightGradient::Fields(FieldVisitor& visit) {
  window.Fields(visit);
  visit("groups", groups);
  visit("kernel", kernel);
}

Types ConvWeightGradient::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 2);
  RequireFloats(operands);
  for (const TensorType& operand : operands) RequireRankAtLeast(operand, 3);
  Require(groups >= 1, "groups must be at least 1");
  TensorType weights = {operands[0].dtype, kernel};
  weights.shape.insert(weights.shape.begin(),
                       {operands[1].shape[1], operands[0].shape[1] / groups});
  RequireShape("the gradient", operands[1],
               Conv{window, groups}.Infer(Types{operands[0], weights})[0].shape);
  return {weights};
}

void PoolGradient::Fields(FieldVisitor& visit) {
  pool.Fields(visit);
  visit("all_ties", all_ties);
}

Types PoolGradient::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 2);
  RequireFloats(operands);
  RequireShape("the gradient", operands[1], pool.Infer(operands.first(1))[0].shape);
  return {operands[0]};
}

void BatchNormGradient::Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }

Types BatchNormGradient::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 5);
  RequireFloats(operands);
  RequireShape("the gradient", operands[4], operands[0].shape);
  RequireShape("the variance", operands[3], operands[2].shape);
  return BatchNormTraining{epsilon}.Infer(operands.first(3));
}

}  // namespace netparity
