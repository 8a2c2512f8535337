// The two passes over a channels-last image that squeeze-and-excite makes. Each thread takes the
// pixels that it has just written, and that its cache still holds.
#pragma once

#include <optional>

#include "kernels/loops/loop_kernel.h"

namespace netparity::cpu {

// The mean of each channel, as a Pool or a Reduce.
std::optional<KernelChoice> ChannelMeans(const Node& node, Operands operands);
// A product with one factor for each channel.
std::optional<KernelChoice> ChannelScale(const Node& node, Operands operands);

}  // namespace netparity::cpu
