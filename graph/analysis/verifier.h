#pragma once

#include "graph/graph.h"

namespace netparity {

// Throws, naming the node, unless: every value is defined before it is read; a value changes
// backend only through a Copy; and the graph has outputs, all on the reference backend.
void Verify(const Graph& graph);

}  // namespace netparity
