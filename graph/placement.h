#pragma once

#include "graph/graph.h"

namespace netparity {

// Puts a Copy wherever a value crosses between backends, and brings the outputs back to the
// reference. Constants need none, because the runtime gives them to a kernel once.
void InsertCopies(Graph& graph);

// The value itself, or the one that it is a copy of.
Value BehindCopies(Value value);

}  // namespace netparity
