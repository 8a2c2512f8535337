// The layers of language models. Passes make them of the primitives that files are imported as.
#pragma once

#include "graph/ops/common.h"

namespace netparity {

// (x [..., n], scale [n]) -> x / sqrt(mean of its squares along the last axis + epsilon) * scale.
struct RmsNorm {
  static constexpr std::string_view kName = "RmsNorm";
  float epsilon = 1e-5F;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const RmsNorm&) const = default;
};

// (x, cosines, sines) -> x * cosines + [-back, front] * sines, where x is [front, back] along its
// last axis. The tables broadcast to x, and are as long as that axis or serve both of its halves.
struct Rotation {
  static constexpr std::string_view kName = "Rotation";

  void Fields(FieldVisitor& /*visit*/) {}
  static Types Infer(TypeSpan operands);
  static Values Decompose(Builder& b, const Values& operands);
  bool operator==(const Rotation&) const = default;
};

// (q [b, h, m, d], k [b, g, n, d], v [b, g, n, e], scale [], [mask], [past k, past v]).
// Attention in which each head of k and v serves h / g neighbouring heads of q. The past, which is
// [b, g, p, ...], comes before k and v, so the mask broadcasts to [b, h, m, p + n].
struct GroupedAttention {
  static constexpr std::string_view kName = "GroupedAttention";
  bool has_mask = false;
  bool has_past = false;
  // As in Attention.
  bool nan_to_zero = false;

  // The operand that holds the past's keys. Its values follow.
  size_t past_operand() const { return has_mask ? 5 : 4; }

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const GroupedAttention&) const = default;
};

// Of x [b, g, n, d]: each head serves as many neighbours as it takes to have `heads`.
Value RepeatHeads(Builder& b, Value x, int64_t heads);

}  // namespace netparity
