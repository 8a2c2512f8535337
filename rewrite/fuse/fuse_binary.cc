// Layer(x) * s, Layer(x) - s or Layer(x) / s => Layer(x, s) with that post-op. FuseSum does sums.

#include "rewrite/fuse/post_ops.h"

namespace netparity {
namespace {

Outcome FuseBinary(const Node& root) {
  using enum BinaryKind;
  const BinaryKind kind = root.Is<Binary>() ? root.As<Binary>().kind : kAdd;
  if (kind != kMul && kind != kSub && kind != kDiv) return NoMatch();
  // A post-op takes the layer's result on its left.
  if (kind != kMul && !IsLayerResult(root.input(0)) && IsLayerResult(root.input(1)))
    return Declined("the layer's result is on the right");
  return AppendBinary(root, /*commutes=*/kind == kMul);
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "FuseBinary",
                  .description = "multiplies, subtracts or divides by a tensor of the same shape "
                                 "inside the layer before it",
                  .backend = "onednn",
                  .run = ApplyEverywhere(FuseBinary)});

}  // namespace
}  // namespace netparity
