#pragma once

#include "check/result.h"
#include "formats/trace.h"

namespace netparity {

// If one of the blamed nodes, or of those in their place, overflows a 16-bit type on the witness:
// puts the first that does at the head of the blame, and says so.
void NameOverflow(const Graph& candidate, const NamedTensors& witness, Blame& blame,
                  const Trace& model);

}  // namespace netparity
