#include "graph/ops/recurrent.h"

#include "graph/error.h"

namespace netparity {
namespace {

Types InferRecurrent(TypeSpan operands, int64_t gates, int64_t biases, size_t states) {
  RequireOperandCount(operands, 4 + states);
  RequireFloats(operands);
  const TensorType& x = operands[0];
  Require(x.rank() == 3 && x.shape[0] > 0, "the input must be [time, batch, features], got {}", x);
  RequireRankAtLeast(operands[2], 2);
  const int64_t hidden = operands[2].shape[1];
  RequireShape("the weights", operands[1], {gates * hidden, x.shape[2]});
  RequireShape("the state weights", operands[2], {gates * hidden, hidden});
  RequireShape("the bias", operands[3], {biases * hidden});
  Types results = {{x.dtype, {x.shape[0], x.shape[1], hidden}}};
  for (const TensorType& state : operands.subspan(4)) {
    RequireShape("each initial state", state, {x.shape[1], hidden});
    results.push_back(state);
  }
  return results;
}

}  // namespace

Types Lstm::Infer(TypeSpan operands) { return InferRecurrent(operands, 4, 4, 2); }

void Gru::Fields(FieldVisitor& visit) { visit("reset_after", reset_after); }

Types Gru::Infer(TypeSpan operands) const {
  return InferRecurrent(operands, 3, reset_after ? 4 : 3, 1);
}

}  // namespace netparity
