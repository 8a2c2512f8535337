#include "graph/ops/gradients.h"

#include "graph/builder.h"
#include "graph/error.h"
#include "graph/gradient_formulas.h"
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

Values BatchNormGradient::Decompose(Builder& b, const Values& operands) const {
  const Value x = operands[0];
  const Value dy = operands[4];
  const auto by_channel = [&](Value vector) { return b.AlongAxis(vector, 1, x.rank()); };
  const Value deviation =
      by_channel(b.Apply(UnaryKind::kSqrt, b.Add(operands[3], b.ScalarLike(x, epsilon))));
  const Value normal = b.Div(b.Sub(x, by_channel(operands[2])), deviation);
  const Value dscale = SumToVector(b, b.Mul(dy, normal), 1);
  const Value dbias = SumToVector(b, dy, 1);
  const int64_t count = x.type().element_count() / x.shape()[1];
  // What reaches x through the batch's own statistics.
  const Value indirect = b.Div(b.Add(b.Mul(normal, by_channel(dscale)), by_channel(dbias)),
                               b.ScalarLike(x, static_cast<double>(count)));
  return {b.Mul(b.Sub(dy, indirect), b.Div(by_channel(operands[1]), deviation)), dscale, dbias};
}

}  // namespace netparity
