// Lines a value of one call up with the same value of a plain prefill, of one sequence alone.
#pragma once

#include <optional>

#include "graph/tensor.h"

namespace netparity {

// Where the prefill's tokens lie in a call. They are its last sequence.
struct Placing {
  // Of the prefill.
  int64_t length;
  // Of the call: its sequences, its past and its new tokens.
  int64_t batch;
  int64_t past;
  int64_t count;
  // The padding before the tokens, and how many of them must give the same.
  int64_t left;
  int64_t compared;

  // Those of the prefill's that are new in the call.
  int64_t first() const { return std::max<int64_t>(past - left, 0); }
  int64_t end() const { return std::min(past + count - left, compared); }
};

struct Overlap {
  Tensor got;
  Tensor expected;
};

// Shapes tell which axes run along tokens. None if no axis does, or if one is not understood.
std::optional<Overlap> OverlapOf(const Tensor& got, const Tensor& expected, const Placing& at);

// In L2, as a share of the expected values. All that would hide a key in a mask count as equal.
double RelativeError(const Tensor& got, const Tensor& expected);

}  // namespace netparity
