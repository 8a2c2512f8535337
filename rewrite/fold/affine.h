// What the passes that fold a scale and a shift into the layer before them share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "rewrite/rule.h"

namespace netparity {

// Where the layer's output channels lie in its result. None if it is no layer with a weight and a
// bias for each channel: a convolution, a product with a constant matrix, or a normalisation.
std::optional<int64_t> ChannelAxis(const Node& layer);

// Why nothing can be folded into the layer, if that is so.
std::optional<std::string> FoldObstacle(const Node& layer);

// The layer, giving `result * factor + shift`. Both have an element for each channel, or are
// absent. The new weights are recipes over the old ones, which stay as they are for whoever shares
// them.
Value FoldAffine(Builder& b, const Node& layer, std::optional<Value> factor,
                 std::optional<Value> shift);

// The rule for a batch norm whose input is from a layer that has a channel axis.
Outcome FoldBatchNormInto(const Node& norm);

}  // namespace netparity
