// The pieces from which a recurrent layer is unrolled.
#pragma once

#include <cstdint>
#include <functional>

#include "graph/builder.h"

namespace netparity::recurrence {

// Element `index` along the first axis.
inline Value Item(Builder& b, Value stack, int64_t index) {
  return b.Reshaped(b.Sliced(stack, 0, index, 1), {stack.shape().begin() + 1, stack.shape().end()});
}

// Matrices of one shape, along a new first axis.
inline Value Stacked(Builder& b, const Values& items) {
  return b.Reshaped(b.Emit(Concat{0}, items),
                    {std::ssize(items), items[0].shape()[0], items[0].shape()[1]});
}

struct State {
  Value h;
  Value c;
};

// One step of an LSTM. `gates` are input, forget, candidate and output, side by side.
inline State Advance(Builder& b, Value gates, Value c,
                     const std::function<Value(Value)>& normalize) {
  const int64_t hidden = c.shape()[1];
  Values parts;
  for (int64_t gate = 0; gate < 4; ++gate)
    parts.push_back(b.Sliced(gates, 1, gate * hidden, hidden));
  const Value kept = b.Mul(b.Apply(UnaryKind::kSigmoid, parts[1]), c);
  const Value added =
      b.Mul(b.Apply(UnaryKind::kSigmoid, parts[0]), b.Apply(UnaryKind::kTanh, parts[2]));
  c = normalize(b.Add(kept, added));
  return {b.Mul(b.Apply(UnaryKind::kSigmoid, parts[3]), b.Apply(UnaryKind::kTanh, c)), c};
}

}  // namespace netparity::recurrence
