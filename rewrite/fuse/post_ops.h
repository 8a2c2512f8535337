// What the passes that fuse a node into the layer before it share.
#pragma once

#include <optional>
#include <string>

#include "rewrite/rule.h"

namespace netparity {

// Whether the value comes from a layer that takes post-ops, and is computed at every run.
bool IsLayerResult(Value value);

// Why the layer behind `result` cannot take one more step, if it cannot.
std::optional<std::string> PostOpObstacle(Value result);

// Replaces `root` by the layer with `step` as its last post-op.
Outcome AppendPostOp(const Node& layer, const Node& root, PostOps::Step step, Values operands = {});

// The rule for a Binary with a layer's result on its left or, if it commutes, on either side.
Outcome AppendBinary(const Node& root, bool commutes);

}  // namespace netparity
