#include <ATen/ops/arange.h>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {
namespace {

at::Tensor Resolved(const at::Tensor& indices, int64_t extent) {
  ResolveIndex(indices.min().item<int64_t>(), extent);
  ResolveIndex(indices.max().item<int64_t>(), extent);
  return indices.to(at::kLong).remainder(extent);
}

}  // namespace

Results Run(const Gather& op, Args args) {
  const at::Tensor picked =
      args[0].index_select(op.axis, Resolved(args[1], args[0].size(op.axis)).flatten());
  return {args[1].dim() == 0 ? picked.squeeze(op.axis)
                             : picked.unflatten(op.axis, args[1].sizes())};
}

Results Run(const GatherElements& op, Args args) {
  return {args[0].gather(op.axis, Resolved(args[1], args[0].size(op.axis)))};
}

Results Run(const GatherNd& op, Args args) {
  // All the coordinates become one index into x with those axes merged.
  const at::Tensor& x = args[0];
  const int64_t depth = args[1].size(-1);
  const int64_t batches = ElementCount(x.sizes().vec(), 0, op.batch_axes);
  const at::Tensor rows = args[1].reshape({batches, -1, depth});
  at::Tensor index = at::arange(batches).unsqueeze(1);
  for (int64_t i = 0; i < depth; ++i) {
    const int64_t extent = x.size(op.batch_axes + i);
    index = index.mul(extent).add(Resolved(rows.select(2, i), extent));
  }
  const at::Tensor merged = x.flatten(0, op.batch_axes + depth - 1);
  return Run(Gather{0}, {merged, index.reshape(args[1].sizes().slice(0, args[1].dim() - 1))});
}

}  // namespace netparity::libtorch
