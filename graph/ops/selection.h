// Operators that rank values and choose among them. How many are chosen may depend on the data, but
// no shape does: whoever builds the graph counts them, and goes on with that count.
#pragma once

#include "graph/ops/common.h"

namespace netparity {

// The i64 indices of the `count` largest values along `axis`, in order. Among equal values the
// first comes first, and NaN is larger than every number.
struct TopK {
  static constexpr std::string_view kName = "TopK";
  int64_t axis = 0;
  int64_t count = 1;
  // The smallest instead.
  bool ascends = false;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const TopK&) const = default;
};

// (boxes [groups, n, 4], candidates [groups, n], threshold []) -> which boxes are kept. A box is
// its two low coordinates and then its two high ones. In each group, the candidates take turns
// until `most` are kept. One is kept unless it overlaps a kept one by more than the threshold, as a
// share of their union that is rounded to float32.
struct Suppress {
  static constexpr std::string_view kName = "Suppress";
  int64_t most = 0;

  void Fields(FieldVisitor& visit);
  static Types Infer(TypeSpan operands);
  bool operator==(const Suppress&) const = default;
};

}  // namespace netparity
