// Pairs the values of a graph with those of its rewrite, by name, which cuts both into small sites
// that can be compared one by one.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/analysis/extract.h"

namespace netparity {

class Twins {
 public:
  // Both graphs outlive it.
  Twins(const Graph& before, const Graph& after);

  // A value, and the nodes that compute it on each side from values that both sides have.
  struct Site {
    Value before;
    Value after;
    Nodes nodes_before;
    Nodes nodes_after;
  };
  // The nodes of the earlier graph that a node of the later one stands for.
  Nodes NodesBefore(const Node& after) const;
  // Those whose two sides differ, in the earlier graph's order.
  std::vector<Site> ChangedSites() const;

  // The user's nodes at the site, less those that the later graph still has as they were.
  static std::vector<std::string> ChangedNodes(const Site& site);

 private:
  Site MakeSite(Value before, Value after) const;
  bool IsShared(Value value) const;

  const Graph* before_;
  const Graph* after_;
  // By name: the value before, and after.
  std::unordered_map<std::string, std::pair<Value, Value>> twins_;
};

}  // namespace netparity
