#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace netparity {

// The model, followed by its backward pass. Each of `outputs` gains an input, its gradient, and
// each of `inputs` gains an output, both under GradientName(). An operator with no gradient is an
// error only if one is needed of it.
Graph Differentiate(const Graph& model, const std::vector<std::string>& outputs,
                    const std::vector<std::string>& inputs);

}  // namespace netparity
