#pragma once

#include "graph/graph.h"

namespace netparity {

// Whether the operator only moves values about, or holds them.
bool IsDataMovement(const Op& op);

// Floating-point operations for each run; a multiply-add counts as two. Exact for products, and
// one for each element read otherwise.
double FlopCount(const Node& node);
double FlopCount(const Graph& graph);

}  // namespace netparity
