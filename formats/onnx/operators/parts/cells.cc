#include "formats/onnx/operators/parts/cells.h"

#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

class Stepper {
 public:
  Stepper(Builder& b, const Cell& cell, const Values& operands)
      : b_(&b),
        cell_(&cell),
        state_weights_(operands[2]),
        bias_(operands[3]),
        hidden_(operands[2].shape()[1]) {}

  // `from_x` holds what the input and the biases add to each gate.
  Values Next(Value from_x, const Values& states) const {
    if (!cell_->op) return {Activated(0, Gate(from_x, states[0], 0))};
    return std::holds_alternative<Lstm>(*cell_->op) ? NextOfLstm(from_x, states)
                                                    : NextOfGru(from_x, states[0]);
  }

 private:
  Value Part(Value x, int64_t axis, int64_t gate) const {
    return b_->Sliced(x, axis, gate * hidden_, hidden_);
  }
  Value FromState(Value h, int64_t gate) const {
    return b_->Emit(Linear{}, {h, Part(state_weights_, 0, gate)});
  }
  Value Gate(Value from_x, Value h, int64_t gate) const {
    return b_->Add(Part(from_x, 1, gate), FromState(h, gate));
  }
  Value Complement(Value x) const { return b_->Sub(b_->ScalarLike(x, 1), x); }

  Value Activated(size_t activation, Value x) const {
    if (cell_->clip) x = b_->Emit(Unary{UnaryKind::kClip, -*cell_->clip, *cell_->clip}, {x});
    return cell_->activations[activation].Apply(*b_, x);
  }

  Values NextOfLstm(Value from_x, const Values& states) const {
    const auto gate = [&](int64_t index, int64_t peephole, Value c) {
      const Value sum = Gate(from_x, states[0], index);
      return Activated(0, cell_->peepholes
                              ? b_->Add(sum, b_->Mul(c, Part(*cell_->peepholes, 0, peephole)))
                              : sum);
    };
    const Value input = gate(0, 0, states[1]);
    const Value forget = cell_->forgets_as_it_adds ? Complement(input) : gate(1, 2, states[1]);
    const Value c = b_->Add(b_->Mul(forget, states[1]),
                            b_->Mul(input, Activated(1, Gate(from_x, states[0], 2))));
    return {b_->Mul(gate(3, 1, c), cell_->activations[2].Apply(*b_, c)), c};
  }

  Values NextOfGru(Value from_x, Value h) const {
    const Value update = Activated(0, Gate(from_x, h, 0));
    const Value reset = Activated(0, Gate(from_x, h, 1));
    const Value from_h = std::get<Gru>(*cell_->op).reset_after
                             ? b_->Mul(reset, b_->Add(FromState(h, 2), Part(bias_, 0, 3)))
                             : FromState(b_->Mul(reset, h), 2);
    return {
        b_->Add(b_->Mul(update, h),
                b_->Mul(Complement(update), Activated(1, b_->Add(Part(from_x, 1, 2), from_h))))};
  }

  Builder* b_;
  const Cell* cell_;
  Value state_weights_;
  Value bias_;
  int64_t hidden_;
};

}  // namespace

Values Unrolled(Builder& b, const Cell& cell, const Values& operands, std::optional<Value> lengths,
                bool backwards) {
  const int64_t time = operands[0].shape()[0];
  Require(operands[0].rank() == 3 && time > 0, "the input must be [time, batch, features], got {}",
          operands[0].type());
  const Value from_x =
      b.Emit(Linear{.has_bias = true},
             {operands[0], operands[1], b.Sliced(operands[3], 0, 0, operands[1].shape()[0])});
  std::optional<Value> is_real;
  if (lengths)
    is_real = Less(b, Positions(b, time, 0, 3), WithAxis(b, b.Converted(*lengths, DType::kI64), 1));

  const Stepper stepper(b, cell, operands);
  Values states(operands.begin() + 4, operands.end());
  Values steps;
  for (int64_t count = 0; count < time; ++count) {
    const int64_t t = backwards ? time - 1 - count : count;
    const Values next = stepper.Next(Item(b, from_x, 0, t), states);
    for (size_t i = 0; i < states.size(); ++i)
      states[i] = is_real ? Where(b, Item(b, *is_real, 0, t), next[i], states[i]) : next[i];
    steps.push_back(next[0]);
  }
  if (backwards) std::ranges::reverse(steps);
  const Value y = Stacked(b, steps, 0);
  // As with the graph's own layers, an empty sequence gives no h.
  if (is_real) states[0] = Where(b, Item(b, *is_real, 0, 0), states[0], 0);
  states.insert(states.begin(), is_real ? Where(b, *is_real, y, 0) : y);
  return states;
}

}  // namespace netparity::onnx
