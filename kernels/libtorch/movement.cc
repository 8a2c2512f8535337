#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>

#include <cstdlib>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {

Results Run(const Identity& /*op*/, Args args) { return {args[0]}; }

Results Run(const Copy& /*op*/, Args args) { return {args[0]}; }

Results Run(const Reshape& op, Args args) { return {args[0].reshape(op.shape)}; }

Results Run(const Transpose& op, Args args) { return {args[0].permute(op.order)}; }

Results Run(const Concat& op, Args args) { return {at::cat(args, op.axis)}; }

Results Run(const Slice& op, Args args) {
  at::Tensor x = args[0];
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    int64_t start = op.starts[axis];
    if (op.steps[axis] < 0) {
      x = x.flip(axis);
      start = x.size(axis) - 1 - start;
    }
    const int64_t step = op.shape[axis] > 1 ? std::abs(op.steps[axis]) : 1;
    x = x.slice(axis, start, std::nullopt, step).narrow(axis, 0, op.shape[axis]);
  }
  return {x};
}

Results Run(const Expand& op, Args args) { return {args[0].expand(op.shape)}; }

Results Run(const Pad& op, Args args) {
  return {at::constant_pad_nd(args[0], AtenPads(op.before, op.after), args[1].item())};
}

}  // namespace netparity::libtorch
