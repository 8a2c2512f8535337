// Default fills hide half of all bugs: a dropped bias of zeros or an identity batch norm changes
// nothing. Live weights make every parameter matter, and keep activations near 1.
#pragma once

#include "graph/graph.h"

namespace netparity {

// The same graph with new values in its float32 parameters, calibrated on `inputs`. A shared
// parameter stays shared, and other constants stay as they are. docs/verdict.md has the recipe.
Graph WithLiveWeights(const Graph& graph, const NamedTensors& inputs, uint64_t seed);

}  // namespace netparity
