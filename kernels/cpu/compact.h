// Kernels that keep large constants in fewer bits than the graph has them in, where that loses
// nothing.
#pragma once

#include <optional>

#include "kernels/cpu/simd_layer.h"

namespace netparity::cpu {

// Each gives none unless the node's constant is large and fits.
std::optional<KernelChoice> CompactProduct(const SimdLayer& layer, const Operand& weights);
// For a Gather of rows, as from a table of embeddings.
std::optional<KernelChoice> CompactTable(const Node& node, Operands operands);

}  // namespace netparity::cpu
