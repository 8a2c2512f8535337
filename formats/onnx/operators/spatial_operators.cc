// Convolutions and pools.

#include <algorithm>
#include <array>

#include "formats/onnx/operators/operators.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

struct Geometry {
  Ints image;
  Ints kernel;
  Window window;
  std::string auto_pad;

  bool pads_to_same() const { return auto_pad.starts_with("SAME"); }

  // An odd total leaves its extra element at the end only for SAME_UPPER.
  void SplitPadding(size_t axis, int64_t total) {
    window.pads_begin[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - (total / 2);
    window.pads_end[axis] = total - window.pads_begin[axis];
  }
};

// The kernel is that of the weights, if the node has any.
Geometry ReadGeometry(const Site& site) {
  Attributes& attributes = site.attributes;
  const Value x = site.input();
  RequireRankAtLeast(x.type(), 3);
  if (x.rank() > 5) FailUnsupported("at most 3 spatial dimensions are supported, got {}", x.type());
  Ints kernel = attributes.IntList("kernel_shape").value_or(Ints());
  if (const std::optional<Value> weights = site.optional_input(1)) {
    RequireRankAtLeast(weights->type(), 3);
    Require(kernel.empty() || kernel == SpatialExtents(weights->shape()),
            "kernel_shape {} does not match the weights {}", ToString(kernel), weights->type());
    kernel = SpatialExtents(weights->shape());
  }
  Require(std::ssize(kernel) == x.rank() - 2, "kernel_shape {} does not suit the input {}",
          ToString(kernel), x.type());

  const Ints pads = attributes.IntList("pads").value_or(Ints());
  const auto middle = pads.begin() + (std::ssize(pads) / 2);
  Geometry geometry = {.image = SpatialExtents(x.shape()),
                       .kernel = kernel,
                       .window = {.strides = attributes.IntList("strides").value_or(Ints()),
                                  .dilations = attributes.IntList("dilations").value_or(Ints()),
                                  .pads_begin = {pads.begin(), middle},
                                  .pads_end = {middle, pads.end()}},
                       .auto_pad = attributes.Choice(
                           "auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"})};
  if (geometry.pads_to_same() || geometry.auto_pad == "VALID") {  // It overrides any pads.
    geometry.window.pads_begin.clear();
    geometry.window.pads_end.clear();
  }
  geometry.window.FillDefaults(x.rank() - 2);
  geometry.window.Check(kernel);
  return geometry;
}

Geometry SlidingGeometry(const Site& site) {
  Geometry geometry = ReadGeometry(site);
  for (size_t axis = 0; geometry.pads_to_same() && axis < geometry.kernel.size(); ++axis) {
    const int64_t stride = geometry.window.strides[axis];
    const int64_t last_start = (geometry.image[axis] - 1) / stride * stride;
    const int64_t total =
        last_start + geometry.window.Reach(axis, geometry.kernel[axis]) - geometry.image[axis];
    if (total < -1)
      site.note("SAME padding comes out negative and is taken as 0, where ONNX Runtime crops");
    geometry.SplitPadding(axis, std::max<int64_t>(total, 0));
  }
  return geometry;
}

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

template <PoolKind kKind>
Values LowerPool(const Site& site) {
  Geometry geometry = SlidingGeometry(site);
  const Ints none(geometry.kernel.size(), 0);
  const bool rounds_up = site.attributes.Flag("ceil_mode") && geometry.auto_pad != "VALID";
  const Ints overhang = rounds_up ? RoundUp(geometry) : none;
  Value x = site.input();
  Pool pool = {kKind, geometry.kernel, geometry.window,
               kKind == PoolKind::kAverage && site.attributes.Flag("count_include_pad")};
  if (kKind == PoolKind::kMax)
    site.attributes.HaveNoEffect({"storage_order"});  // It concerns the indices.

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
  return {site.b.Emit(pool, {x})};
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

}  // namespace

std::span<const Operator> SpatialOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"AveragePool", 1, LowerPool<PoolKind::kAverage>},
      {"Conv", 3, LowerConv},
      {"ConvTranspose", 3, LowerConvTranspose},
      {"GlobalAveragePool", 1, LowerGlobalPool<PoolKind::kAverage>},
      {"GlobalMaxPool", 1, LowerGlobalPool<PoolKind::kMax>},
      {"MaxPool", 1, LowerPool<PoolKind::kMax>},
  });
  return kOperators;
}

}  // namespace netparity::onnx
