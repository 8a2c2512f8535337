// The mistakes that optimisers and kernels make, to be made on purpose.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/builder.h"

namespace netparity {

struct Bug {
  // "dropped bias"
  std::string kind;
  // What stands in the place of the node's results. It is given the node anew, perhaps in a copy of
  // its graph.
  std::function<Values(Builder&, const Node&)> build;

  void Inject(Graph& graph, const Node& node) const;
};

// One of the node's operands in place of its result.
Bug Dropped(std::string_view what, size_t kept_operand = 0);
// The same node, with its attributes or operands edited.
Bug Edited(std::string kind, const std::function<void(Builder&, Op&, Values&)>& edit);

// Those that show on any input. The node may be fused.
std::vector<Bug> PlausibleBugs(const Node& node);

}  // namespace netparity
