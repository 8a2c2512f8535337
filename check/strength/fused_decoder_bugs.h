#pragma once

#include <vector>

#include "check/strength/bugs.h"

namespace netparity {

// The mistakes of kernels for a rotation and for grouped attention.
void AddFusedDecoderBugs(const Node& node, std::vector<Bug>& bugs);

// Each element moves one place on along the axis, and the last comes first.
Value Rolled(Builder& b, Value x, int64_t axis);

}  // namespace netparity
