// As FuseConvBN does, for the other layers that have weights.

#include "rewrite/fold/affine.h"

namespace netparity {
namespace {

Outcome FoldBatchNorm(const Node& norm) {
  if (!IsOneOf<BatchNorm, BatchNormTraining>(norm.op())) return NoMatch();
  const Node& layer = norm.input(0).producer();
  return IsOneOf<ConvTranspose, Linear, MatMul>(layer.op()) && ChannelAxis(layer)
             ? FoldBatchNormInto(norm)
             : NoMatch();
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "FoldBatchNorm",
     .description =
         "folds a batch norm into the transposed convolution or matrix product before it",
     .run = ApplyEverywhere(FoldBatchNorm)});

}  // namespace
}  // namespace netparity
