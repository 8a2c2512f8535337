#include <ATen/ops/arange.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/where.h>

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

Results Run(const Scatter& op, Args args) {
  const at::Tensor& x = args[0];
  const at::Tensor& updates = args[2];
  if (updates.numel() == 0) return {x};
  const at::Tensor rows = Resolved(args[1], x.size(0));
  if (op.kind != ScatterKind::kAssign) {
    const char* name =
        std::array{"", "sum", "prod", "amax", "amin"}.at(static_cast<size_t>(op.kind));
    return {x.scatter_reduce(0, rows.unsqueeze(1).expand_as(updates), updates, name)};
  }
  // ATen does not say which of several updates wins.
  const at::Tensor last =
      rows.new_full({x.size(0)}, -1).scatter_reduce(0, rows, at::arange(rows.size(0)), "amax");
  return {at::where(last.lt(0).unsqueeze(1), x, updates.index_select(0, last.clamp_min(0)))};
}

Results Run(const Blend& /*op*/, Args args) {
  const at::Tensor starts = at::arange(args[1].size(0)).mul(args[1].size(1));
  return {std::get<0>(at::embedding_bag(
      args[0].contiguous(), Resolved(args[1], args[0].size(0)).flatten(), starts,
      /*scale_grad_by_freq=*/false, /*mode=*/0, /*sparse=*/false, args[2].flatten()))};
}

}  // namespace netparity::libtorch
