// BatchNorm(Conv(x, w, b)) => Conv(x, w * k, (b - mean) * k + shift),
// where k = scale / sqrt(variance + epsilon) for each output channel.

#include "rewrite/fold/affine.h"

namespace netparity {
namespace {

Outcome FuseConvBn(const Node& norm) {
  const bool matches = IsOneOf<BatchNorm, BatchNormTraining>(norm.op()) &&
                       norm.input(0).producer().Is<Conv>() && !norm.input(0).is_constant();
  return matches ? FoldBatchNormInto(norm) : NoMatch();
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "FuseConvBN",
                  .description = "folds a batch norm into the weights of the convolution before it",
                  .run = ApplyEverywhere(FuseConvBn)});

}  // namespace
}  // namespace netparity
