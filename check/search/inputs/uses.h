// What a graph does with an input, as far as that says which values it expects.
#pragma once

#include <optional>
#include <vector>

#include "check/data/inputs.h"
#include "graph/analysis/extract.h"

namespace netparity::search {

// The nodes that read the input's values unchanged, but for moves and casts between numbers.
struct Use {
  const Node* node;
  size_t operand;

  // The other operand of two, if it is a constant.
  std::optional<Tensor> OtherConstant() const;
};
std::vector<Use> UsesOf(Value input);

struct Indexing {
  // The widest that keeps every index from 0 to the end of what it indexes.
  ValueRange range;
  // Whether it indexes data alone, and no table of weights.
  bool picks_data;
};
// None if the input is no index, or may have any value.
std::optional<Indexing> IndexingOf(Value input);

// Whether it becomes a bias that hides scores, as (1 - mask) * -10000 does.
bool BecomesBias(Value input);

}  // namespace netparity::search
