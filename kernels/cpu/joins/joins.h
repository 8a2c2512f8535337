// The ways in which this backend joins steps. Each is given an empty stretch, and gives the join
// that starts there, if there is one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/cpu/joins/stretch.h"

namespace netparity::cpu {

// bands.cc: layers that take turns on a few lines, so that what passes between them stays in the
// cache.
std::optional<Join> JoinInBands(Stretch stretch);

// moves.cc: a convolution that reads through the padding, upsampling and concatenation before it.
std::optional<Join> JoinMovesWithReader(Stretch stretch);
// And steps that only pick and reorder channels, as one pass.
std::optional<Join> JoinChannelMoves(Stretch stretch);

// joins.cc: all of those, and a norm with its activation.
std::vector<Join> FindJoins(std::span<const Step> steps, std::span<const size_t> last_reads);

}  // namespace netparity::cpu
