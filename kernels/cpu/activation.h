#pragma once

#include <optional>

#include "kernels/loops/loop_kernel.h"

namespace netparity::cpu {

// Our own kernel for an activation that follows a norm, since it can be joined with that.
std::optional<KernelChoice> ActivationOfNorm(const Node& node, Operands operands);

}  // namespace netparity::cpu
