// Operators that write into a tensor. The graph's Scatter takes rows of a matrix. Looking an index
// up in a table of positions checks its range, and counts a negative one from the end.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/geometry.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

ScatterKind ReadReduction(const Site& site) {
  using enum ScatterKind;
  const std::string name =
      site.attributes.Choice("reduction", {"none", "add", "mul", "max", "min"});
  for (const ScatterKind kind : {kAdd, kMul, kMax, kMin}) {
    if (name == EnumName(kind)) return kind;
  }
  return kAssign;
}

// With the axes of x from `axis` on as its rows.
Value ScatterRows(Builder& b, ScatterKind kind, Value x, int64_t axis, Value rows, Value updates) {
  const int64_t width = ElementCount(x.shape(), axis, x.rank());
  const int64_t count = rows.type().element_count();
  if (count == 0) return x;
  const Value matrix = b.Reshaped(x, {ElementCount(x.shape(), 0, axis), width});
  return b.Reshaped(
      b.Emit(Scatter{kind}, {matrix, Flattened(b, rows), b.Reshaped(updates, {count, width})}),
      x.shape());
}

Value ScatterAlong(Builder& b, ScatterKind kind, Value x, int64_t axis, Value indices,
                   Value updates) {
  RequireShape("the updates", updates.type(), indices.shape());
  GatherElements{axis}.Infer(Types{x.type(), indices.type()});
  const Value extent = Positions(b, x.shape()[axis]);
  // PyTorch writes whole rows by expanding a column of indices.
  if (axis == 0 && indices.producer().Is<Expand>() &&
      std::equal(x.shape().begin() + 1, x.shape().end(), indices.shape().begin() + 1)) {
    const Value column = indices.producer().input(0);
    if (column.rank() == x.rank() && column.shape()[0] == indices.shape()[0] &&
        column.type().element_count() == column.shape()[0])
      return ScatterRows(b, kind, x, 1, b.Emit(Gather{0}, {extent, column}), updates);
  }
  Value rows = b.Filled({DType::kI64, {}}, 0);
  for (int64_t other = 0; other < x.rank(); ++other) {
    if (other == axis) continue;
    const auto stride = static_cast<double>(ElementCount(x.shape(), other + 1, x.rank()));
    rows = b.Add(rows, Times(b, Positions(b, indices.shape()[other], other, x.rank()), stride));
  }
  const Value offsets =
      Times(b, extent, static_cast<double>(ElementCount(x.shape(), axis + 1, x.rank())));
  return ScatterRows(b, kind, x, x.rank(), b.Add(b.Emit(Gather{0}, {offsets, indices}), rows),
                     updates);
}

Values LowerScatterElements(const Site& site) {
  const Value x = site.input();
  return {ScatterAlong(site.b, ReadReduction(site), x, site.Axis(0, x.rank()), site.input(1),
                       site.input(2))};
}

Values LowerScatterNd(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const Value indices = site.input(1);
  RequireShape("the updates", site.input(2).type(),
               GatherNd{}.Infer(Types{x.type(), indices.type()})[0].shape);
  const int64_t depth = indices.shape().back();
  const Shape indexed(x.shape().begin(), x.shape().begin() + depth);
  const Value rows =
      b.Emit(GatherNd{}, {b.Reshaped(Positions(b, ElementCount(indexed)), indexed), indices});
  return {ScatterRows(b, ReadReduction(site), x, depth, rows, site.input(2))};
}

Values LowerTensorScatter(const Site& site) {
  Builder& b = site.b;
  const Value cache = site.input(0);
  const Value update = site.input(1);
  const int64_t axis = site.Axis(-2, cache.rank());
  Require(axis > 0 && update.rank() == cache.rank(), "cannot write {} into axis {} of {}",
          update.type(), axis, cache.type());
  Value places = Positions(b, update.shape()[axis], axis, cache.rank());
  if (const std::optional<Value> starts = site.optional_input(2))
    places = b.Add(places, b.AlongAxis(*starts, 0, cache.rank()));
  if (site.attributes.Choice("mode", {"linear", "circular"}) == "circular")
    places = With(b, BinaryKind::kMod, places, static_cast<double>(cache.shape()[axis]));
  return {ScatterAlong(b, ScatterKind::kAssign, cache, axis, b.Expanded(places, update.shape()),
                       update)};
}

Values LowerCol2Im(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const Geometry geometry =
      ReadGeometry(site, site.known(site.input(1)).ToInts(), site.known(site.input(2)).ToInts());
  const int64_t taps = ElementCount(geometry.kernel);
  Require(
      x.rank() == 3 && x.shape()[1] % taps == 0 && x.shape()[2] == ElementCount(geometry.Places()),
      "{} does not hold the blocks of {} of an image of {}", x.type(), ToString(geometry.kernel),
      ToString(geometry.image));
  const int64_t images = x.shape()[0] * x.shape()[1] / taps;
  const int64_t area = ElementCount(geometry.image);
  // What falls on padding has the index -1, and goes into a spare row at the end.
  const Value columns = b.Transposed(b.Reshaped(x, {images, taps * x.shape()[2]}), {1, 0});
  const Value sums = ScatterRows(b, ScatterKind::kAdd, b.Filled({x.dtype(), {area + 1, images}}, 0),
                                 1, b.Literal(geometry.TappedPixels()), columns);
  Shape shape = geometry.image;
  shape.insert(shape.begin(), {x.shape()[0], x.shape()[1] / taps});
  return {b.Reshaped(b.Transposed(b.Sliced(sums, 0, 0, area), {1, 0}), shape)};
}

Values LowerMaxUnpool(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  RequireRankAtLeast(x.type(), 3);
  RequireShape("the indices", site.input(1).type(), x.shape());
  const auto [image, kernel, window, auto_pad] = ReadGeometry(
      site, SpatialExtents(x.shape()), site.attributes.IntList("kernel_shape").value_or(Ints()));
  Shape shape = x.shape();
  for (size_t axis = 0; axis < image.size(); ++axis)
    shape[axis + 2] = ((image[axis] - 1) * window.strides[axis]) + kernel[axis] -
                      window.pads_begin[axis] - window.pads_end[axis];
  const Shape wanted = site.optional_input(2) ? site.known(site.input(2)).ToInts() : shape;
  Require(std::ranges::equal(shape, wanted, std::less_equal()), "output_shape {} is less than {}",
          ToString(wanted), ToString(shape));
  if (wanted != shape)
    site.note(
        "with a larger output_shape, the indices are read as ONNX's conformance tests do; ONNX "
        "Runtime differs");
  Value y = ScatterRows(b, ScatterKind::kAssign, b.Filled({x.dtype(), shape}, 0), x.rank(),
                        site.input(1), x);
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    y = PaddedAlong(b, y, axis, 0, wanted[axis] - shape[axis]);
  return {y};
}

}  // namespace

std::span<const Operator> ScatterOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Col2Im", 3, LowerCol2Im},
      {"MaxUnpool", 3, LowerMaxUnpool},
      {"Scatter", 3, LowerScatterElements},
      {"ScatterElements", 3, LowerScatterElements},
      {"ScatterND", 3, LowerScatterNd},
      {"TensorScatter", 3, LowerTensorScatter},
  });
  return kOperators;
}

}  // namespace netparity::onnx
