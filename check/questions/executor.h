// Finds the fault when the outputs are wrong although each rewrite and each kernel is right alone.
#pragma once

#include <optional>

#include "check/result.h"
#include "runtime/context.h"

namespace netparity {

// Watches one real run, step by step: no value may change between its writer and its readers, and
// each step must be right on the data that it got. None if all that holds.
std::optional<Blame> WatchRun(Context& context, const NamedTensors& inputs);

}  // namespace netparity
