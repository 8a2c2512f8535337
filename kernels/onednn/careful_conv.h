// Convolutions whose weights may hold NaN or infinity. Such a weight gives NaN where it meets a
// zero, and oneDNN does not multiply by the same implied zeros as the reference.
#pragma once

#include "kernels/onednn/primitive.h"

namespace netparity::onednn {

// Both work on channels-last images. Unless the weights are constant they are input 1, row-major.

// Spoils the results of a Conv where such a weight meets the padding.
Loop RepairPadding(const Node& node, const std::optional<Tensor>& weights);

// A whole ConvTranspose, but for its post-ops.
Loop CarefulConvTranspose(const Node& node, const std::optional<Tensor>& weights);

}  // namespace netparity::onednn
