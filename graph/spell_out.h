#pragma once

#include <functional>

#include "graph/graph.h"

namespace netparity {

// The same function without what passes have fused, for formats that lack it: post-ops, formulas,
// SiLU, attention and the transposes inside a MatMul become nodes again. Copies go, and nodes keep
// their backends as mere marks. Nodes for which `keep` holds stay whole.
Graph SpellOut(const Graph& graph, const std::function<bool(const Node&)>& keep = nullptr);

}  // namespace netparity
