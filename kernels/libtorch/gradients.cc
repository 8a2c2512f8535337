#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/native_batch_norm_backward.h>
#include <ATen/ops/where.h>

#include <cstdint>
#include <optional>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {
namespace {

// A view of the element that one tap of each window reads.
at::Tensor Tapped(at::Tensor padded, const Pool& pool, int64_t tap, at::IntArrayRef result) {
  const Ints position = Coordinates(tap, pool.kernel);
  for (int64_t axis = 0; axis < std::ssize(position); ++axis) {
    padded = padded
                 .slice(axis + 2, position[axis] * pool.window.dilations[axis], std::nullopt,
                        pool.window.strides[axis])
                 .narrow(axis + 2, 0, result[axis + 2]);
  }
  return padded;
}

}  // namespace

Results Run(const ConvWeightGradient& op, Args args) {
  Ints shape = op.kernel;
  shape.insert(shape.begin(), {args[1].size(1), args[0].size(1) / op.groups});
  const at::Tensor weights = args[0].new_zeros(shape);
  if (args[0].numel() == 0) return {weights};
  const Ints none(op.kernel.size(), 0);
  return {std::get<1>(
      at::convolution_backward(args[1], Padded(args[0], op.window, 0), weights, std::nullopt,
                               op.window.strides, none, op.window.dilations,
                               /*transposed=*/false, none, op.groups, {false, true, false}))};
}

Results Run(const PoolGradient& op, Args args) {
  const Pool& pool = op.pool;
  const at::Tensor x = Padded(args[0], pool.window, 0);
  const at::Tensor is_real = Padded(args[0].new_ones(args[0].sizes()), pool.window, 0).gt(0);
  const auto tapped = [&](const at::Tensor& of, int64_t tap) {
    return Tapped(of, pool, tap, args[1].sizes());
  };
  const int64_t taps = ElementCount(pool.kernel);
  const at::Tensor dx = x.new_zeros(x.sizes());
  if (pool.kind == PoolKind::kAverage) {
    at::Tensor counts = args[1].new_zeros(args[1].sizes());
    for (int64_t tap = 0; tap < taps; ++tap)
      counts = pool.count_padding ? counts.add(1) : counts.add(tapped(is_real, tap));
    for (int64_t tap = 0; tap < taps; ++tap) tapped(dx, tap).add_(args[1].div(counts));
  } else {
    const at::Tensor largest = Run(pool, {args[0]})[0];
    at::Tensor is_open = largest.new_ones(largest.sizes(), at::kBool);
    for (int64_t tap = 0; tap < taps; ++tap) {
      const at::Tensor wins =
          tapped(x, tap).eq(largest).logical_and(tapped(is_real, tap)).logical_and(is_open);
      tapped(dx, tap).add_(at::where(wins, args[1], 0));
      if (!op.all_ties) is_open = is_open.logical_and(wins.logical_not());
    }
  }
  at::Tensor cropped = dx;
  for (int64_t axis = 2; axis < dx.dim(); ++axis)
    cropped = cropped.narrow(axis, pool.window.pads_begin[axis - 2], args[0].size(axis));
  return {cropped};
}

Results Run(const BatchNormGradient& op, Args args) {
  const auto [dx, dscale, dbias] =
      at::native_batch_norm_backward(args[4], args[0], args[1], std::nullopt, std::nullopt, args[2],
                                     args[3].add(op.epsilon).rsqrt(),
                                     /*train=*/true, op.epsilon, {true, true, true});
  return {dx, dscale, dbias};
}

}  // namespace netparity::libtorch
