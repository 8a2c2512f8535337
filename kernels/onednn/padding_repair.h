// Convolutions whose weights may hold NaN or infinity. Such a weight gives NaN where it meets a
// zero, and oneDNN does not multiply by the same implied zeros as the reference.
#pragma once

#include "kernels/onednn/primitive.h"

namespace netparity::onednn {

// Spoils the results of a Conv where such a weight meets the padding. Images are
// channels-last. Unless the weights are constant they are input 1, row-major.
Loop RepairPadding(const Node& node, const std::optional<Tensor>& weights);

}  // namespace netparity::onednn
