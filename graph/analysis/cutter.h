// Cuts a graph into stages while it is being built, so that each can run before the rest is known.
// A stage saves what later ones read, as outputs which are then given to those as inputs.
#pragma once

#include <unordered_set>

#include "graph/analysis/extract.h"

namespace netparity {

class Cutter {
 public:
  // It depends only on how the graph was built so far, and not on what its values are called later.
  static std::string SavedName(Value value);

  // Computes `wanted`. It saves that, and of its other values those that are live or have readers
  // elsewhere. Anything else is computed again if it is needed after all.
  Graph Until(Value wanted, const std::function<bool(Value)>& is_live);

  // The last stage, which gives the outputs.
  Graph Rest(const std::vector<GraphOutput>& outputs) const;

  // The nodes that are left to compute those.
  Nodes NodesLeft(const std::vector<GraphOutput>& outputs) const;

 private:
  Graph Stage(const Nodes& nodes, const std::vector<GraphOutput>& outputs) const;

  std::unordered_set<size_t> saved_;
};

}  // namespace netparity
