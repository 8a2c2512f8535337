#include "graph/ops/recurrent.h"

#include <functional>

#include "graph/builder.h"
#include "graph/error.h"
#include "graph/ops/recurrence.h"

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

Values Lstm::Decompose(Builder& b, const Values& operands) {
  const Value from_x = b.Emit(Linear{.has_bias = true}, {operands[0], operands[1], operands[3]});
  recurrence::State state = {operands[4], operands[5]};
  Values steps;
  for (int64_t t = 0; t < from_x.shape()[0]; ++t) {
    const Value gates =
        b.Add(recurrence::Item(b, from_x, t), b.Emit(Linear{}, {state.h, operands[2]}));
    state = recurrence::Advance(b, gates, state.c, std::identity());
    steps.push_back(state.h);
  }
  return {recurrence::Stacked(b, steps), state.h, state.c};
}

void Gru::Fields(FieldVisitor& visit) { visit("reset_after", reset_after); }

Types Gru::Infer(TypeSpan operands) const {
  return InferRecurrent(operands, 3, reset_after ? 4 : 3, 1);
}

Values Gru::Decompose(Builder& b, const Values& operands) const {
  const int64_t hidden = operands[2].shape()[1];
  const Value from_x = b.Emit(Linear{.has_bias = true},
                              {operands[0], operands[1], b.Sliced(operands[3], 0, 0, 3 * hidden)});
  Values weights;
  for (int64_t gate = 0; gate < 3; ++gate)
    weights.push_back(b.Sliced(operands[2], 0, gate * hidden, hidden));
  Value h = operands[4];
  Values steps;
  for (int64_t t = 0; t < from_x.shape()[0]; ++t) {
    const Value step = recurrence::Item(b, from_x, t);
    const auto gate = [&](UnaryKind kind, int64_t index, Value from_h) {
      return b.Apply(kind, b.Add(b.Sliced(step, 1, index * hidden, hidden), from_h));
    };
    const Value update = gate(UnaryKind::kSigmoid, 0, b.Emit(Linear{}, {h, weights[0]}));
    const Value reset = gate(UnaryKind::kSigmoid, 1, b.Emit(Linear{}, {h, weights[1]}));
    const Value from_h =
        reset_after
            ? b.Mul(reset, b.Emit(Linear{.has_bias = true},
                                  {h, weights[2], b.Sliced(operands[3], 0, 3 * hidden, hidden)}))
            : b.Emit(Linear{}, {b.Mul(reset, h), weights[2]});
    const Value candidate = gate(UnaryKind::kTanh, 2, from_h);
    const Value kept = b.Mul(update, h);
    h = b.Add(kept, b.Mul(b.Sub(b.ScalarLike(h, 1), update), candidate));
    steps.push_back(h);
  }
  return {recurrence::Stacked(b, steps), h};
}

}  // namespace netparity
