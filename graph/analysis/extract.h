// Copies of a part of a graph.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace netparity {

using Nodes = std::vector<const Node*>;

// The computed nodes behind `values`, oldest first, back to those values for which
// `is_boundary` holds. The predicate is not asked about `values` themselves.
Nodes NodesBehind(const Values& values, const std::function<bool(Value)>& is_boundary);

// The names of the inputs that they are computed from.
std::vector<std::string> InputsBehind(const Values& values);

// All that are computed at every run.
Nodes ComputedNodes(const Graph& graph);

// What the nodes compute that is used outside them, or not at all.
Values ResultsOf(const Nodes& nodes);

// The nodes of the user's model that these came from, each once.
std::vector<std::string> SourcesOf(const Nodes& nodes);

// The nodes, with the constants that they read, all on the
// reference. Whatever else they read becomes an input, under its own name or its entry in
// `input_names`. Other values keep their names where those are free.
Graph Extract(const Nodes& nodes, const std::vector<GraphOutput>& outputs,
              const std::map<std::string, std::string>& input_names = {});

// With ResultsOf(nodes) as the outputs.
Graph Extract(const Nodes& nodes);

}  // namespace netparity
