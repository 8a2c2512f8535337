// Operators that read an image at places which the data gives.

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/geometry.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "formats/onnx/operators/parts/taps.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// Mirrors at both ends of [low, high], again and again.
Value Reflected(Builder& b, Value x, double low, double high) {
  if (low == high) return b.Filled(x.type(), low);
  const Value phase = With(b, BinaryKind::kMod, Plus(b, x, -low), 2 * (high - low));
  return b.Sub(b.ScalarLike(x, high), b.Apply(UnaryKind::kAbs, Plus(b, phase, low - high)));
}

Values LowerGridSample(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input(0);
  const Value grid = b.Converted(site.input(1), x.dtype());
  RequireRankAtLeast(x.type(), 3);
  const Ints image = SpatialExtents(x.shape());
  Require(grid.rank() == x.rank() && grid.shape()[0] == x.shape()[0] &&
              grid.shape().back() == std::ssize(image) && ElementCount(image) > 0,
          "the grid {} does not suit {}", grid.type(), x.type());
  const std::string mode =
      site.attributes.Choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  Interpolation interpolation =
      mode.ends_with("linear") ? Interpolation::kLinear : Interpolation::kCubic;
  if (mode == "nearest") interpolation = Interpolation::kNearest;
  const std::string padding =
      site.attributes.Choice("padding_mode", {"zeros", "border", "reflection"});
  const double margin = site.attributes.Flag("align_corners") ? 0 : 0.5;

  std::optional<Taps> all;
  for (int64_t axis = 0; axis < std::ssize(image); ++axis) {
    // The grid has the last axis first, and -1 and 1 at the image's ends.
    const double high = static_cast<double>(image[axis] - 1) + margin;
    const Value share = Plus(b, Item(b, grid, grid.rank() - 1, std::ssize(image) - 1 - axis), 1);
    Taps taps =
        TapsAround(b, Plus(b, Times(b, share, (high + margin) / 2), -margin), interpolation);
    if (padding == "reflection") taps.pixels = Reflected(b, taps.pixels, -margin, high);
    taps =
        padding == "zeros" ? ZeroOutside(b, taps, image[axis]) : EdgeOutside(b, taps, image[axis]);
    all = all ? Crossed(b, *all, taps, image[axis]) : taps;
  }
  return {
      WithAxisMoved(b, Sampled(b, x, Positions(b, x.shape()[0], 0, x.rank()), all.value()), -1, 1)};
}

Values LowerAffineGrid(const Site& site) {
  Builder& b = site.b;
  const Value theta = site.input(0);
  const Ints size = site.known(site.input(1)).ToInts();
  Require(size.size() == 4 || size.size() == 5,
          "the size must be that of a batch of images, got {}", ToString(size));
  Shape shape = SpatialExtents(size);
  const int64_t rank = std::ssize(shape);
  RequireShape("theta", theta.type(), {size[0], rank, rank + 1});
  const bool aligns = site.attributes.Flag("align_corners");
  const Value points =
      Table(b, {theta.dtype(), {ElementCount(shape), rank + 1}}, [&](int64_t i) -> double {
        const int64_t axis = rank - 1 - (i % (rank + 1));
        if (axis < 0) return 1;
        const auto at = static_cast<double>(Coordinates(i / (rank + 1), shape)[axis]);
        const auto extent = static_cast<double>(shape[axis]);
        return (aligns ? 2 * at / std::max(extent - 1, 1.0) : ((2 * at) + 1) / extent) - 1;
      });
  shape.insert(shape.begin(), size[0]);
  shape.push_back(rank);
  return {b.Reshaped(b.Emit(MatMul{}, {points, b.Transposed(theta, {0, 2, 1})}), shape)};
}

// RoiAlign along the height or the width. The result is [regions, bins, taps].
Taps RegionTaps(const Site& site, int64_t axis, bool averages) {
  Builder& b = site.b;
  Attributes& attributes = site.attributes;
  const int64_t extent = site.input().shape()[2 + axis];
  const int64_t bins = attributes.Int(axis == 0 ? "output_height" : "output_width", 1);
  const bool is_centred =
      site.opset >= 16 && attributes.Choice("coordinate_transformation_mode",
                                            {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const auto edge = [&](int64_t column) {
    const Value given = WithAxis(b, b.Sliced(site.input(1), 1, column, 1), 2);
    return Plus(b, Times(b, given, attributes.Float("spatial_scale", 1)), is_centred ? -0.5 : 0);
  };
  const Value start = edge(1 - axis);
  const Value size = b.Sub(edge(3 - axis), start);
  const Value bin =
      With(b, BinaryKind::kDiv, is_centred ? size : With(b, BinaryKind::kMax, size, 1),
           static_cast<double>(bins));

  // Unless it is given, each region has as many samples in a bin as that has pixels.
  int64_t most = attributes.Int("sampling_ratio", 0);
  Value count = b.ScalarLike(bin, static_cast<double>(most));
  if (most <= 0) {
    count = b.Apply(UnaryKind::kCeil, bin);
    const Value largest = Along(b, ReduceKind::kMax, b.Converted(count, DType::kI64), 0);
    most = std::max<int64_t>(site.known(largest).ToInts()[0], 1);
  }
  const auto numbers = [&](int64_t limit, int64_t along) {
    return b.Converted(Positions(b, limit, along, 3), bin.dtype());
  };
  const Value divisor = With(b, BinaryKind::kMax, count, 1);
  // A sample to spare repeats the last, which leaves a maximum as it is.
  const Value sample = b.Apply(BinaryKind::kMin, numbers(most, 2), Plus(b, divisor, -1));
  const Value at = b.Add(b.Add(start, b.Mul(numbers(bins, 1), bin)),
                         b.Div(b.Mul(Plus(b, sample, 0.5), bin), divisor));
  const auto limit = static_cast<double>(extent);
  const Value is_near =
      Both(b, AtMost(b, b.ScalarLike(at, -1), at), AtMost(b, at, b.ScalarLike(at, limit)));
  const Value counts = Both(b, is_near, Less(b, averages ? numbers(most, 2) : sample, count));
  const Value share =
      Where(b, counts, averages ? b.Div(b.ScalarLike(at, 1), divisor) : b.ScalarLike(at, 1), 0);
  const Taps taps =
      EdgeOutside(b, TapsAround(b, Clamp(b, at, 0, limit - 1), Interpolation::kLinear), extent);
  return {FlattenFrom(b, taps.pixels, 2),
          FlattenFrom(b, b.Mul(taps.weights, WithAxis(b, share, 3)), 2)};
}

Values LowerRoiAlign(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  Require(x.rank() == 4 && x.type().element_count() > 0, "takes images, got {}", x.type());
  const int64_t regions = site.input(2).type().element_count();
  RequireShape("the regions", site.input(1).type(), {regions, 4});
  const bool averages = site.attributes.Choice("mode", {"avg", "max"}) == "avg";
  const Taps rows = RegionTaps(site, 0, averages);
  const Taps columns = RegionTaps(site, 1, averages);
  const auto spread = [&](const Taps& taps, int64_t axis) {
    return Taps{WithAxis(b, taps.pixels, axis), WithAxis(b, taps.weights, axis)};
  };
  const Taps taps = Crossed(b, spread(rows, 2), spread(columns, 1), x.shape()[3]);
  const Value which = b.Emit(
      Gather{0}, {Positions(b, x.shape()[0]), b.Reshaped(site.input(2), {regions, 1, 1, 1})});
  if (averages) return {WithAxisMoved(b, Sampled(b, x, which, taps), -1, 1)};
  // ONNX takes the largest of the weighted pixels, and not of their sums.
  const Value terms = Sampled(b, x, WithAxis(b, which, 4), spread(taps, 4));
  return {WithAxisMoved(b, WithoutAxes(b, Along(b, ReduceKind::kMax, terms, 3), {3}), -1, 1)};
}

// [regions, bins, extent]: whether a row or a column of the image lies in a bin of MaxRoiPool.
Value BinMask(const Site& site, int64_t axis, int64_t bins) {
  Builder& b = site.b;
  const auto edge = [&](int64_t column) {
    const Value given = Times(b, WithAxis(b, b.Sliced(site.input(1), 1, column, 1), 2),
                              site.attributes.Float("spatial_scale", 1));
    const Value size = b.Apply(UnaryKind::kFloor, Plus(b, b.Apply(UnaryKind::kAbs, given), 0.5));
    return Where(b, IsBelow(b, given, 0), b.Apply(UnaryKind::kNeg, size), size);
  };
  const Value start = edge(2 - axis);
  const Value bin = With(b, BinaryKind::kDiv,
                         With(b, BinaryKind::kMax, Plus(b, b.Sub(edge(4 - axis), start), 1), 1),
                         static_cast<double>(bins));
  const Value numbers = b.Converted(Positions(b, bins, 1, 3), bin.dtype());
  const Value pixels =
      b.Sub(b.Converted(Positions(b, site.input().shape()[2 + axis]), bin.dtype()), start);
  return Both(b, AtMost(b, b.Apply(UnaryKind::kFloor, b.Mul(numbers, bin)), pixels),
              Less(b, pixels, b.Mul(Plus(b, numbers, 1), bin)));
}

Values LowerMaxRoiPool(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const Ints bins = site.attributes.IntList("pooled_shape").value_or(Ints());
  Require(x.rank() == 4 && bins.size() == 2, "cannot pool {} to {}", x.type(), ToString(bins));
  RequireRankAtLeast(site.input(1).type(), 2);
  RequireShape("the regions", site.input(1).type(), {site.input(1).shape()[0], 5});
  // Each step pools the last axis, and puts its bins before the other spatial axis.
  Value y = b.Emit(Gather{0}, {x, b.Converted(Item(b, site.input(1), 1, 0), DType::kI64)});
  for (const int64_t axis : {1, 0}) {
    const Value mask = WithAxis(b, WithAxis(b, BinMask(site, axis, bins[axis]), 1), 3);
    y = WithoutAxes(b, Along(b, ReduceKind::kMax, Where(b, mask, WithAxis(b, y, 2), -INFINITY), 4),
                    {4});
  }
  return {Where(b, Is(b, y, -INFINITY), b.ScalarLike(y, 0), y)};
}

Values LowerDeformConv(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input(0);
  const Value weights = site.input(1);
  const Geometry geometry = SlidingGeometry(site);
  const int64_t groups = site.attributes.Int("group", 1);
  const int64_t parts = site.attributes.Int("offset_group", 1);
  const Shape shape = Conv{geometry.window, groups}.Infer(Types{x.type(), weights.type()})[0].shape;
  Require(parts > 0 && x.shape()[1] % parts == 0 && x.type().element_count() > 0,
          "cannot part {} into {} groups of offsets", x.type(), parts);
  const int64_t rank = std::ssize(geometry.image);
  const int64_t images = shape[0] * parts;
  const Ints places = SpatialExtents(shape);
  const int64_t tap_count = ElementCount(geometry.kernel);
  const int64_t place_count = ElementCount(places);
  const Value offsets = b.Reshaped(site.input(2), {images, tap_count, rank, place_count});

  std::optional<Taps> all;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value regular = Table(b, {x.dtype(), {tap_count, place_count}}, [&](int64_t i) {
      return static_cast<double>(
          geometry.window.Position(axis, Coordinates(i % place_count, places)[axis],
                                   Coordinates(i / place_count, geometry.kernel)[axis]));
    });
    const Taps taps = ZeroOutside(
        b, TapsAround(b, b.Add(Item(b, offsets, 2, axis), regular), Interpolation::kLinear),
        geometry.image[axis]);
    all = all ? Crossed(b, *all, taps, geometry.image[axis]) : taps;
  }
  if (const std::optional<Value> mask = site.optional_input(4))
    all->weights = b.Mul(all->weights, b.Reshaped(*mask, {images, tap_count, place_count, 1}));

  const Value split = b.Reshaped(x, {images, x.shape()[1] / parts, ElementCount(geometry.image)});
  const Value samples =
      WithAxisMoved(b, Sampled(b, split, Positions(b, images, 0, 4), all.value()), -1, 1);
  const int64_t depth = weights.shape()[1] * tap_count;
  const Value y =
      b.Reshaped(b.Emit(MatMul{}, {b.Reshaped(weights, {groups, shape[1] / groups, depth}),
                                   b.Reshaped(samples, {shape[0], groups, depth, place_count})}),
                 shape);
  return {site.optional_input(3)
              ? b.Add(y, b.AlongAxis(b.Reshaped(site.input(3), {shape[1]}), 1, y.rank()))
              : y};
}

}  // namespace

std::span<const Operator> SamplingOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"AffineGrid", 2, LowerAffineGrid},
      {"DeformConv", 5, LowerDeformConv},
      {"GridSample", 2, LowerGridSample},
      {"MaxRoiPool", 2, LowerMaxRoiPool},
      {"RoiAlign", 3, LowerRoiAlign},
  });
  return kOperators;
}

}  // namespace netparity::onnx
