#pragma once

#include "runtime/plan.h"

namespace netparity {

// Runs a step's kernel in memory of its own, so that no fault of the memory plan can reach it.
// `operands` are the node's, or a reorder's one; they and the results are row-major. A kernel that
// computes gets the plan's own constants, so that a fault in folding them shows too.
Tensors RunAlone(const Plan& plan, const Step& step, const Tensors& operands);

}  // namespace netparity
