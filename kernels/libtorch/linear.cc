#include <ATen/ops/linear.h>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {

Results Run(const Linear& op, Args args) {
  const auto bias = op.has_bias ? std::optional(args[2]) : std::nullopt;
  return {ApplyPostOps(op.post_ops, at::linear(args[0], args[1], bias), args)};
}

Results Run(const MatMul& op, Args args) {
  return {ApplyPostOps(op.post_ops, args[0].matmul(args[1]), args)};
}

}  // namespace netparity::libtorch
