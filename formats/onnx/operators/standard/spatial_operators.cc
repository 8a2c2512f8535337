// Convolutions and pools.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/geometry.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

Values LayerInputs(const Site& site) {
  Values inputs = {site.input(0), site.input(1)};
  if (const std::optional<Value> bias = site.optional_input(2)) inputs.push_back(*bias);
  return inputs;
}

Values LowerConv(const Site& site) {
  const Values inputs = LayerInputs(site);
  return {site.b.Emit(
      Conv{SlidingGeometry(site).window, site.attributes.Int("group", 1), inputs.size() == 3},
      inputs)};
}

Values LowerConvTranspose(const Site& site) {
  const Values inputs = LayerInputs(site);
  Geometry geometry = ReadGeometry(site);
  const size_t rank = geometry.kernel.size();
  Ints extension = site.attributes.IntList("output_padding").value_or(Ints(rank, 0));
  Ints wanted = site.attributes.IntList("output_shape").value_or(Ints());
  if (wanted.size() == rank + 2) wanted = SpatialExtents(wanted);
  Require(extension.size() == rank && (wanted.empty() || wanted.size() == rank),
          "output_padding and output_shape need an entry for each spatial axis");
  ElementCount(extension);  // Both reject negative and absurd entries.
  ElementCount(wanted);
  for (size_t axis = 0; axis < rank && (!wanted.empty() || geometry.pads_to_same()); ++axis) {
    const int64_t stride = geometry.window.strides[axis];
    const int64_t full =
        ((geometry.image[axis] - 1) * stride) + geometry.window.Reach(axis, geometry.kernel[axis]);
    const int64_t excess =
        full + extension[axis] - (wanted.empty() ? geometry.image[axis] * stride : wanted[axis]);
    geometry.SplitPadding(axis, std::max<int64_t>(excess, 0));
    extension[axis] += std::max<int64_t>(-excess, 0);
  }
  return {site.b.Emit(ConvTranspose{geometry.window, extension, site.attributes.Int("group", 1),
                                    inputs.size() == 3},
                      inputs)};
}

// With ceil_mode a last window may reach past the padding, but none starts in the padding at the
// end. Cuts that padding to what is still read, and gives how far past it the windows reach.
Ints RoundUp(Geometry& geometry) {
  Window& window = geometry.window;
  Ints overhang(geometry.kernel.size());
  for (size_t axis = 0; axis < overhang.size(); ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t reach = window.Reach(axis, geometry.kernel[axis]);
    const int64_t end = geometry.image[axis] + window.pads_begin[axis];
    const int64_t room = end + window.pads_end[axis] - reach;
    const int64_t last_start = std::min(room + stride - 1, end - 1) / stride * stride;
    const int64_t past_end = std::max<int64_t>(last_start + reach - end, 0);
    if (room + stride <= 0) continue;  // There is no window at all, which the pool refuses.
    window.pads_end[axis] = std::min(window.pads_end[axis], past_end);
    overhang[axis] = past_end - window.pads_end[axis];
  }
  return overhang;
}

// [images, 1, windows], each into all of x.
Value IndicesOfMaxima(Builder& b, Value x, const Geometry& geometry, bool is_by_columns) {
  // A tap on padding looks at its window's first pixel again, which wins a tie anyway.
  Tensor pixels = geometry.TappedPixels();
  const int64_t windows = pixels.shape()[1];
  const std::span taps = pixels.mutable_values<int64_t>();
  Ints firsts(windows, -1);
  for (int64_t i = pixels.size() - 1; i >= 0; --i) {
    if (taps[i] >= 0) firsts[i % windows] = taps[i];
  }
  for (int64_t i = 0; i < pixels.size(); ++i) {
    if (taps[i] < 0) taps[i] = firsts[i % windows];
  }

  const int64_t images = ElementCount(x.shape(), 0, 2);
  const int64_t area = ElementCount(geometry.image);
  const Value table = b.Literal(pixels);
  const Value best = b.Emit(ArgMax{1}, {b.Emit(Gather{1}, {b.Reshaped(x, {images, area}), table})});
  Value pixel = b.Emit(
      Gather{0}, {Flattened(b, table),
                  b.Add(Times(b, best, static_cast<double>(windows)), Positions(b, windows))});
  if (is_by_columns) {
    const Value numbers =
        b.Reshaped(Positions(b, area), {geometry.image.rbegin(), geometry.image.rend()});
    pixel = b.Emit(Gather{0}, {Flattened(b, TransposeOrReverse(b, numbers, {})), pixel});
  }
  return b.Add(pixel, Times(b, Positions(b, images, 0, 3), static_cast<double>(area)));
}

template <PoolKind kKind>
Values LowerPool(const Site& site) {
  Geometry geometry = SlidingGeometry(site);
  const Ints none(geometry.kernel.size(), 0);
  const bool rounds_up = site.attributes.Flag("ceil_mode") && geometry.auto_pad != "VALID";
  const Ints overhang = rounds_up ? RoundUp(geometry) : none;
  Value x = site.input();
  Pool pool = {kKind, geometry.kernel, geometry.window,
               kKind == PoolKind::kAverage && site.attributes.Flag("count_include_pad")};
  const bool is_by_columns = kKind == PoolKind::kMax && site.attributes.Flag("storage_order");

  Window& window = pool.window;
  const bool has_wide_pads = !std::ranges::equal(window.pads_begin, pool.kernel, std::less()) ||
                             !std::ranges::equal(window.pads_end, pool.kernel, std::less());
  if (pool.count_padding && (overhang != none || has_wide_pads)) {
    // The pads count and the overhang does not, so the pads become real zeros.
    Pad pad = {std::exchange(window.pads_begin, none), std::exchange(window.pads_end, none)};
    pad.before.insert(pad.before.begin(), 2, 0);
    pad.after.insert(pad.after.begin(), 2, 0);
    x = site.b.Emit(pad, {x, site.b.ScalarLike(x, 0)});
    pool.count_padding = false;
  }
  std::ranges::transform(window.pads_end, overhang, window.pads_end.begin(), std::plus());
  // There are no kernels for 8-bit integers, which float32 holds exactly.
  const Value y = site.b.Converted(
      site.b.Emit(pool, {IsNarrow(site.element_type()) ? site.b.Converted(x, DType::kF32) : x}),
      x.dtype());
  if (kKind != PoolKind::kMax || site.output_count < 2) return {y};
  geometry.window = window;
  return {y,
          site.Indices(
              site.b.Reshaped(IndicesOfMaxima(site.b, x, geometry, is_by_columns), y.shape()), 1)};
}

template <PoolKind kKind>
Values LowerGlobalPool(const Site& site) {
  const Value x = site.input();
  RequireRankAtLeast(x.type(), 3);
  if (x.rank() <= 5) return {site.b.Emit(Pool{kKind, SpatialExtents(x.shape())}, {x})};
  return {site.b.Emit(Reduce{kKind == PoolKind::kMax ? ReduceKind::kMax : ReduceKind::kMean,
                             SpatialExtents(Iota(x.rank()))},
                      {x})};
}

Values LowerLpPool(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  RequireRankAtLeast(x.type(), 3);
  const double p = site.opset < 2 ? site.attributes.Float("p", 2)
                                  : static_cast<double>(site.attributes.Int("p", 2));
  Require(p > 0, "p must be positive, got {}", p);
  Pool mean = {
      .kind = PoolKind::kAverage, .kernel = SpatialExtents(x.shape()), .count_padding = true};
  if (site.type == "LpPool") {
    Geometry geometry = SlidingGeometry(site);
    const Ints overhang = site.attributes.Flag("ceil_mode") && geometry.auto_pad != "VALID"
                              ? RoundUp(geometry)
                              : Ints();
    for (size_t axis = 0; axis < overhang.size(); ++axis)
      geometry.window.pads_end[axis] += overhang[axis];
    mean.kernel = geometry.kernel;
    mean.window = geometry.window;
  }
  const Value powers =
      p == 2 ? b.Mul(x, x) : With(b, BinaryKind::kPow, b.Apply(UnaryKind::kAbs, x), p);
  const Value sums =
      Times(b, b.Emit(mean, {powers}), static_cast<double>(ElementCount(mean.kernel)));
  return {p == 2 ? b.Apply(UnaryKind::kSqrt, sums) : With(b, BinaryKind::kPow, sums, 1 / p)};
}

Values LowerCausalConvWithState(const Site& site) {
  Builder& b = site.b;
  Values inputs = LayerInputs(site);
  const Value x = inputs[0];
  Require(x.rank() == 3 && inputs[1].rank() == 3, "takes [batch, channels, length], got {} and {}",
          x.type(), inputs[1].type());
  const int64_t reach = inputs[1].shape()[2] - 1;
  const std::optional<Value> past = site.optional_input(3);
  if (past) RequireShape("past_state", past->type(), {x.shape()[0], x.shape()[1], reach});
  inputs[0] = past ? Joined(b, {*past, x}, 2) : PaddedAlong(b, x, 2, reach, 0);
  const Value y = b.Emit(Conv{.groups = x.shape()[1], .has_bias = inputs.size() == 3}, inputs);
  const bool is_plain = site.attributes.Choice("activation", {"none", "silu", "swish"}) == "none";
  return {is_plain ? y : b.Apply(UnaryKind::kSilu, y), b.Sliced(inputs[0], 2, x.shape()[2], reach)};
}

}  // namespace

std::span<const Operator> SpatialOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"AveragePool", 1, LowerPool<PoolKind::kAverage>},
      {"CausalConvWithState", 4, LowerCausalConvWithState},
      {"Conv", 3, LowerConv},
      {"ConvTranspose", 3, LowerConvTranspose},
      {"GlobalAveragePool", 1, LowerGlobalPool<PoolKind::kAverage>},
      {"GlobalLpPool", 1, LowerLpPool},
      {"GlobalMaxPool", 1, LowerGlobalPool<PoolKind::kMax>},
      {"LpPool", 1, LowerLpPool},
      {"MaxPool", 1, LowerPool<PoolKind::kMax>},
  });
  return kOperators;
}

}  // namespace netparity::onnx
