// A join has no tolerance of its own. It must give exactly what its steps give, and those are
// compared with the reference.
#pragma once

#include <optional>

#include "check/result.h"
#include "runtime/context.h"

namespace netparity {

// Runs each join alone on the values that reach it, and then all of them in the planned memory.
std::optional<Blame> CompareJoins(Context& context, const NamedTensors& inputs);

}  // namespace netparity
