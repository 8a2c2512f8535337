// On ordinary data a wrong epsilon hides in rounding, so normalisations are tried on quiet data
// too.
#pragma once

#include "graph/graph.h"

namespace netparity {

// Whether the node divides by the deviation of its own input, plus an epsilon.
bool NormalizesByData(const Node& node);

// The tensor scaled to a spread of 0.03, against which an epsilon shows.
Tensor Quietened(const Tensor& tensor);

}  // namespace netparity
