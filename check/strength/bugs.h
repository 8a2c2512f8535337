// The mistakes that optimisers and kernels make, to be made on purpose.
#pragma once

#include <functional>
#include <string>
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

// The node may be fused.
std::vector<Bug> PlausibleBugs(const Node& node);

}  // namespace netparity
