// One recurrent layer, running forwards over x [time, batch, in]. With n gates, the operands are
// (x, weights [n * hidden, in], state weights [n * hidden, hidden], bias, initial states...), each
// state being [batch, hidden]. The results are (y [time, batch, hidden], final states...).
#pragma once

#include "graph/ops/common.h"

namespace netparity {

// The gates are input, forget, candidate and output; the states are h and c.
struct Lstm {
  static constexpr std::string_view kName = "Lstm";

  void Fields(FieldVisitor& /*visit*/) {}
  static Types Infer(TypeSpan operands);
  static Values Decompose(Builder& b, const Values& operands);
  bool operator==(const Lstm&) const = default;
};

// The gates are update, reset and candidate; the state is h. The reset gate scales h on its way
// into the candidate; with `reset_after`, it scales that product instead, together with a fourth
// bias.
struct Gru {
  static constexpr std::string_view kName = "Gru";
  bool reset_after = false;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const Gru&) const = default;
};

}  // namespace netparity
