// Where a candidate rounds a value that lies at a tie, its code may rightly be one off the model's.
// Everywhere else it must be the same.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace netparity {

class Ties {
 public:
  // Whether it makes codes, as an operator or as a file may spell that.
  static bool Rounds(const Node& node, const Tensors& operands);

  // Of such a node, whose first operand may be off by `error`. It forgets the node before.
  void Note(const Node& node, const Tensors& operands, double error);

  // Whether they are codes that differ at the ties alone, and only by one.
  bool Explain(const Tensor& got, const Tensor& expected) const;
  bool MayExplain(const Tensor& got) const;

 private:
  std::vector<bool> is_tie_;
};

}  // namespace netparity
