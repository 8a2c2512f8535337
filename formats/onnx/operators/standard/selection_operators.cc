// Operators that rank or select. Where the data decides how many things are selected, the host is
// asked for that count, and the rest has fixed shapes.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// Of the true elements of a vector, in order.
Value PlacesOfTrue(const Site& site, Value mask) {
  Builder& b = site.b;
  const Value count = Along(b, ReduceKind::kSum, b.Converted(mask, DType::kI64), 0);
  return b.Emit(TopK{0, site.host.Ask(count, Question::Kind::kCount).ToInts()[0]}, {mask});
}

// [rank, count], from row-major indices.
Value CoordinatesOf(Builder& b, Value indices, const Shape& shape) {
  const int64_t rank = std::ssize(shape);
  const int64_t count = indices.shape()[0];
  if (rank == 0 || count == 0) return b.Filled({DType::kI64, {rank, count}}, 0);
  if (rank == 1) return WithAxis(b, indices, 0);
  Ints strides;
  for (int64_t axis = 0; axis < rank; ++axis)
    strides.push_back(ElementCount(shape, axis + 1, rank));
  return b.Apply(BinaryKind::kMod, b.Div(indices, b.AlongAxis(IntList(b, strides), 0, 2)),
                 b.AlongAxis(IntList(b, shape), 0, 2));
}

Value Picked(Builder& b, Value x, Value indices, int64_t axis = 0) {
  return b.Emit(Gather{axis}, {x, indices});
}

Value AscendingOrder(Builder& b, Value vector) {
  return b.Emit(TopK{0, vector.shape()[0], /*ascends=*/true}, {vector});
}

Values LowerTopK(const Site& site) {
  const Value x = site.input();
  const int64_t axis = site.Axis(-1, x.rank());
  const int64_t count = site.opset < 10 ? site.attributes.RequiredInt("k") : site.KnownInt(1);
  site.attributes.HaveNoEffect({"sorted"});  // Any order will do then.
  const Value indices = site.b.Emit(TopK{axis, count, !site.attributes.Flag("largest", true)}, {x});
  return {site.b.Emit(GatherElements{axis}, {x, indices}), site.Indices(indices, 1)};
}

Values LowerNonZero(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  return {site.Indices(
      CoordinatesOf(b, PlacesOfTrue(site, Flattened(b, b.Converted(x, DType::kBool))), x.shape()))};
}

Values LowerCompress(const Site& site) {
  Builder& b = site.b;
  const Value x = site.attributes.Has("axis") ? site.input() : Flattened(b, site.input());
  const int64_t axis = site.Axis(0, x.rank());
  const Value mask = site.input(1);
  Require(mask.rank() == 1 && mask.dtype() == DType::kBool,
          "the condition must be a vector of booleans, got {}", mask.type());
  return {Picked(
      b, x, PlacesOfTrue(site, b.Sliced(mask, 0, 0, std::min(mask.shape()[0], x.shape()[axis]))),
      axis)};
}

Values LowerUnique(const Site& site) {
  Builder& b = site.b;
  const Value x = site.attributes.Has("axis") ? site.input() : Flattened(b, site.input());
  const int64_t axis = site.Axis(0, x.rank());
  const bool is_sorted = site.attributes.Flag("sorted", true);
  const int64_t count = x.shape()[axis];
  Value order = Positions(b, count);
  if (count == 0)
    return {x, site.Indices(order, 1), site.Indices(order, 2), site.Indices(order, 3)};

  // Ties keep their order, so sorting by each column from the last on sorts the rows.
  const Value rows = FlattenToMatrix(b, WithAxisMoved(b, x, axis, 0), 1);
  for (int64_t column = rows.shape()[1] - 1; column >= 0; --column)
    order = Picked(b, order, AscendingOrder(b, Picked(b, Item(b, rows, 1, column), order)));
  const Value sorted = Picked(b, rows, order);
  const Value changes =
      Differ(b, b.Sliced(sorted, 0, 1, count - 1), b.Sliced(sorted, 0, 0, count - 1));
  const Value is_new =
      PaddedAlong(b, Flattened(b, Along(b, ReduceKind::kMax, changes, 1)), 0, 1, 0, 1);
  const Value starts = PlacesOfTrue(site, is_new);

  Value firsts = Picked(b, order, starts);
  Value groups = Picked(b, Plus(b, b.Emit(CumSum{0}, {b.Converted(is_new, DType::kI64)}), -1),
                        AscendingOrder(b, order));
  Value sizes = b.Sub(b.Sliced(PaddedAlong(b, starts, 0, 0, 1, static_cast<double>(count)), 0, 1,
                               starts.shape()[0]),
                      starts);
  if (!is_sorted) {
    const Value as_met = AscendingOrder(b, firsts);
    firsts = Picked(b, firsts, as_met);
    sizes = Picked(b, sizes, as_met);
    groups = Picked(b, AscendingOrder(b, as_met), groups);
  }
  return {Picked(b, x, firsts, axis), site.Indices(firsts, 1), site.Indices(groups, 2),
          site.Indices(sizes, 3)};
}

// With the two low coordinates first.
Value Corners(const Site& site, Value boxes) {
  Builder& b = site.b;
  const Value first = b.Sliced(boxes, 2, 0, 2);
  const Value second = b.Sliced(boxes, 2, 2, 2);
  if (!site.attributes.Flag("center_point_box"))
    return Joined(
        b, {b.Apply(BinaryKind::kMin, first, second), b.Apply(BinaryKind::kMax, first, second)}, 2);
  const Value half = Times(b, second, 0.5);
  return Joined(b, {b.Sub(first, half), b.Add(first, half)}, 2);
}

Values LowerNonMaxSuppression(const Site& site) {
  Builder& b = site.b;
  const Value scores = site.input(1);
  const Shape& shape = scores.shape();
  Require(shape.size() == 3, "the scores must be [batch, classes, boxes], got {}", scores.type());
  RequireShape("the boxes", site.input(0).type(), {shape[0], shape[2], 4});
  const auto scalar = [&](size_t index) -> std::optional<Value> {
    const std::optional<Value> given = site.optional_input(index);
    return given && given->type().element_count() > 0 ? std::optional(b.Reshaped(*given, {}))
                                                      : std::nullopt;
  };
  const int64_t most = scalar(2) ? site.KnownInt(2) : 0;

  const int64_t groups = shape[0] * shape[1];
  const Value order = b.Emit(TopK{2, shape[2]}, {scores});
  const Value boxes =
      b.Emit(GatherElements{1}, {Corners(site, site.input(0)),
                                 b.Expanded(b.Reshaped(order, {shape[0], shape[1] * shape[2], 1}),
                                            {shape[0], shape[1] * shape[2], 4})});
  const Value ranked = b.Reshaped(b.Emit(GatherElements{2}, {scores, order}), {groups, shape[2]});
  const Value candidates =
      scalar(4) ? Less(b, *scalar(4), ranked) : b.Filled({DType::kBool, ranked.shape()}, 1);
  const Value kept = b.Emit(Suppress{std::clamp<int64_t>(most, 0, shape[2])},
                            {b.Reshaped(boxes, {groups, shape[2], 4}), candidates,
                             scalar(3).value_or(b.ScalarLike(boxes, 0))});
  const Value places = PlacesOfTrue(site, Flattened(b, kept));
  const Value owners = b.Sliced(CoordinatesOf(b, places, shape), 0, 0, 2);
  return {b.Transposed(
      Joined(b, {owners, WithAxis(b, Picked(b, Flattened(b, order), places), 0)}, 0), {1, 0})};
}

}  // namespace

std::span<const Operator> SelectionOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Compress", 2, LowerCompress},
      {"NonMaxSuppression", 5, LowerNonMaxSuppression},
      {"NonZero", 1, LowerNonZero},
      {"TopK", 2, LowerTopK},
      {"Unique", 1, LowerUnique},
  });
  return kOperators;
}

}  // namespace netparity::onnx
