#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/max_pool3d.h>
#include <ATen/ops/ones.h>

#include <algorithm>
#include <limits>

#include "kernels/libtorch/kernels.h"
#include "kernels/libtorch/working_memory.h"

namespace netparity::libtorch {
namespace {

at::Tensor Convolve(const at::Tensor& x, const at::Tensor& weights,
                    const std::optional<at::Tensor>& bias, const Window& window, int64_t groups) {
  const Ints none(window.strides.size(), 0);
  // ATen refuses an empty image, even one with padding around it.
  const bool symmetric = window.pads_begin == window.pads_end && x.numel() > 0;
  const auto convolve = [&](const at::Tensor& part) {
    return at::convolution(symmetric ? part : Padded(part, window, 0), weights, bias,
                           window.strides, symmetric ? window.pads_begin : none, window.dilations,
                           /*transposed=*/false, none, groups);
  };
  auto unfolded = static_cast<double>(x.size(1));
  for (size_t axis = 0; axis < none.size(); ++axis) {
    const int64_t padded = x.size(axis + 2) + window.pads_begin[axis] + window.pads_end[axis];
    const int64_t taps = weights.size(axis + 2);
    const int64_t windows = ((padded - window.Reach(axis, taps)) / window.strides[axis]) + 1;
    unfolded *= static_cast<double>(taps) * static_cast<double>(windows);
  }
  const auto samples = static_cast<int64_t>(std::max(kMostUnfoldedElements / unfolded, 1.0));
  if (samples >= x.size(0)) return convolve(x);
  std::vector<at::Tensor> parts = x.split(samples);
  std::ranges::transform(parts, parts.begin(), convolve);
  return at::cat(parts);
}

// ATen's pools pad both ends alike, by at most half of the kernel.
bool AtenCanPad(const Pool& op) {
  return op.window.pads_begin == op.window.pads_end &&
         std::ranges::equal(op.window.pads_begin, op.kernel,
                            [](int64_t pad, int64_t size) { return 2 * pad <= size; });
}

at::Tensor MaxPool(const Pool& op, at::Tensor x) {
  const Window& window = op.window;
  Ints pads = window.pads_begin;
  if (!AtenCanPad(op) || pads.size() != 2) {
    x = Padded(x, window, -std::numeric_limits<double>::infinity());
    std::ranges::fill(pads, 0);
  }
  if (pads.size() == 1) {
    return at::max_pool2d(x.unsqueeze(2), {1, op.kernel[0]}, {1, window.strides[0]}, {0, 0},
                          {1, window.dilations[0]})
        .squeeze(2);
  }
  return pads.size() == 2 ? at::max_pool2d(x, op.kernel, window.strides, pads, window.dilations)
                          : at::max_pool3d(x, op.kernel, window.strides, pads, window.dilations);
}

at::Tensor AveragePool(const Pool& op, const at::Tensor& x) {
  const Window& window = op.window;
  if (AtenCanPad(op) && window.dilations == Ints{1, 1}) {
    return at::avg_pool2d(x, op.kernel, window.strides, window.pads_begin, /*ceil_mode=*/false,
                          op.count_padding);
  }
  // Window sums are a convolution of each plane with ones.
  Ints ones_shape = {1, 1};
  ones_shape.insert(ones_shape.end(), op.kernel.begin(), op.kernel.end());
  const at::Tensor ones = at::ones(ones_shape, x.options());
  const at::Tensor planes = x.flatten(0, 1).unsqueeze(1);
  const at::Tensor sums = Convolve(planes, ones, std::nullopt, window, 1);
  const at::Tensor real = at::ones(planes.narrow(0, 0, 1).sizes(), x.options());
  const at::Tensor counts =
      op.count_padding ? ones.sum() : Convolve(real, ones, std::nullopt, window, 1);
  return sums.div(counts).squeeze(1).unflatten(0, {x.size(0), x.size(1)});
}

}  // namespace

at::Tensor Padded(const at::Tensor& x, const Window& window, double value) {
  return at::constant_pad_nd(x, AtenPads(window.pads_begin, window.pads_end), value);
}

Results Run(const Conv& op, Args args) {
  const auto bias = op.has_bias ? std::optional(args[2]) : std::nullopt;
  return {ApplyPostOps(op.post_ops, Convolve(args[0], args[1], bias, op.window, op.groups), args)};
}

Results Run(const ConvTranspose& op, Args args) {
  const Ints none(op.extension.size(), 0);
  Ints before = none;
  Ints after = none;
  std::ranges::transform(op.window.pads_begin, before.begin(), std::negate());
  std::ranges::transform(op.extension, op.window.pads_end, after.begin(), std::minus());
  const at::Tensor full =
      at::convolution(args[0], args[1], std::nullopt, op.window.strides, none, op.window.dilations,
                      /*transposed=*/true, none, op.groups);
  // Extending first keeps the crop at the start from running off the end.
  at::Tensor y =
      at::constant_pad_nd(at::constant_pad_nd(full, AtenPads(none, after)), AtenPads(before, none));
  if (op.has_bias) y = y.movedim(1, -1).add(args[2]).movedim(-1, 1);
  return {ApplyPostOps(op.post_ops, y, args)};
}

Results Run(const Pool& op, Args args) {
  if (op.kind == PoolKind::kMax) return {MaxPool(op, args[0])};
  // ATen adds a window's values one by one, which in float32 loses digits on a large one.
  return {AveragePool(op, args[0].to(at::kDouble)).to(args[0].scalar_type())};
}

}  // namespace netparity::libtorch
