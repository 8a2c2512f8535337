#include <ATen/ops/linear.h>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {

Results Run(const Linear& op, Args args) {
  const auto bias = op.has_bias ? std::optional(args[2]) : std::nullopt;
  return {ApplyPostOps(op.post_ops, at::linear(args[0], args[1], bias), args)};
}

Results Run(const MatMul& op, Args args) {
  const at::Tensor a = op.transpose_a ? args[0].mT() : args[0];
  const at::Tensor b = op.transpose_b ? args[1].mT() : args[1];
  return {ApplyPostOps(op.post_ops, a.matmul(b), args)};
}

Results Run(const Attention& op, Args args) {
  at::Tensor scores = args[0].matmul(args[1]).mul_(args[3]);
  if (op.has_mask) scores.add_(args[4]);
  at::Tensor weights = scores.softmax(-1);
  if (op.nan_to_zero) weights = weights.masked_fill(weights.isnan(), 0);
  return {weights.matmul(args[2])};
}

}  // namespace netparity::libtorch
