// Conv(x) + s => Conv(x, s) with an add post-op, which is how a residual block ends.
//
// oneDNN adds into the memory of s. Whether that memory is free to overwrite is the memory plan's
// concern: where s is still needed, or is the layer's own input, the kernel works on a copy.

#include "rewrite/fuse/post_ops.h"

namespace netparity {
namespace {

Outcome FuseSum(const Node& root) {
  if (!root.Is<Binary>() || root.As<Binary>().kind != BinaryKind::kAdd) return NoMatch();
  return AppendBinary(root, /*commutes=*/true);
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "FuseSum",
                  .description = "adds a tensor of the same shape inside the layer before the sum",
                  .backend = "onednn",
                  .run = ApplyEverywhere(FuseSum)});

}  // namespace
}  // namespace netparity
