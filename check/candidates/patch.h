// Mends one fault of a candidate with the model's own nodes, so that the next can be looked for.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "graph/graph.h"

namespace netparity {

// It holds only names, and so serves at any size.
struct Patch {
  // The model's value that the candidate is to have.
  std::string value;
  // Where: as these operands of these nodes, and as these outputs.
  std::set<std::pair<std::string, size_t>> operands;
  std::set<std::string> outputs;
  // For values of the model, those of the candidate that stand for them. The model's nodes are
  // copied back to there, so that faults further up still show.
  std::map<std::string, std::string> twins;
};

Graph Patched(const Graph& model, const Graph& candidate, const Patch& patch);

}  // namespace netparity
