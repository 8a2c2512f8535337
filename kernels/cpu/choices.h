#pragma once

#include <vector>

#include "kernels/cpu/kernels.h"

namespace netparity::cpu {

// Our own kernels that suit the node, and `primitive`, which is oneDNN's. Their order rests on
// shapes and the instruction set alone.
std::vector<KernelChoice> ListChoices(const Node& node, Operands operands, Arithmetic arithmetic,
                                      const KernelChoice& primitive);

}  // namespace netparity::cpu
