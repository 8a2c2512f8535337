// Relu(Conv(x)) => Conv(x) with a relu post-op, saving a trip through memory. Likewise for other
// activations and other layers.

#include "rewrite/fuse/post_ops.h"

namespace netparity {
namespace {

Outcome FuseActivation(const Node& root) {
  if (!root.Is<Unary>() || !root.As<Unary>().IsActivation()) return NoMatch();
  const Value result = root.input(0);
  if (!IsLayerResult(result)) return NoMatch();
  if (const auto obstacle = PostOpObstacle(result)) return Declined(*obstacle);
  return AppendPostOp(result.producer(), root, root.As<Unary>());
}

// It runs before FuseSum and after, since an activation may stand on either side of a sum.
[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "FuseActivation",
                  .description = "applies an activation inside the layer before it",
                  .backend = "onednn",
                  .run = ApplyEverywhere(FuseActivation)});

}  // namespace
}  // namespace netparity
