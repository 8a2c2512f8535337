#include "formats/onnx/operators/parts/taps.h"

#include "formats/formulas.h"
#include "formats/onnx/operators/parts/spelling.h"

namespace netparity::onnx {
namespace {

// Keys' filter with a = -0.75.
Value CubicWeights(Builder& b, Value distance) {
  constexpr double kA = -0.75;
  const Value near =
      Plus(b, b.Mul(Plus(b, Times(b, distance, kA + 2), -(kA + 3)), b.Mul(distance, distance)), 1);
  const Value from_end = Plus(b, distance, -2);
  const Value far = Times(b, b.Mul(Plus(b, distance, -1), b.Mul(from_end, from_end)), kA);
  return Where(b, b.Literal(Tensor::Of({4}, {false, true, true, false})), near, far);
}

}  // namespace

Taps TapsAround(Builder& b, Value coordinates, Interpolation interpolation) {
  const Value x = WithAxis(b, coordinates, -1);
  if (interpolation == Interpolation::kNearest)
    return {b.Apply(UnaryKind::kRound, x), b.Filled({x.dtype(), {1}}, 1)};
  const bool is_linear = interpolation == Interpolation::kLinear;
  const Value offsets = Table(b, {x.dtype(), {is_linear ? 2 : 4}}, [&](int64_t i) {
    return static_cast<double>(is_linear ? i : i - 1);
  });
  const Value pixels = b.Add(b.Apply(UnaryKind::kFloor, x), offsets);
  const Value distance = b.Apply(UnaryKind::kAbs, b.Sub(x, pixels));
  return {pixels, is_linear ? b.Sub(b.ScalarLike(x, 1), distance) : CubicWeights(b, distance)};
}

Taps ZeroOutside(Builder& b, const Taps& taps, int64_t extent) {
  const Value is_inside = Both(b, IsAbove(b, taps.pixels, -0.5),
                               IsBelow(b, taps.pixels, static_cast<double>(extent) - 0.5));
  return EdgeOutside(b, {taps.pixels, Where(b, is_inside, taps.weights, 0)}, extent);
}

Taps EdgeOutside(Builder& b, const Taps& taps, int64_t extent) {
  const auto last = static_cast<double>(extent - 1);
  // NaN becomes the least integer.
  return {With(b, BinaryKind::kMax,
               b.Converted(With(b, BinaryKind::kMin, taps.pixels, last), DType::kI64), 0),
          taps.weights};
}

Taps Crossed(Builder& b, const Taps& outer, const Taps& inner, int64_t inner_extent) {
  const auto paired = [&](BinaryKind kind, Value first, Value second) {
    const Value pairs = b.Apply(kind, WithAxis(b, first, -1), WithAxis(b, second, -2));
    return FlattenFrom(b, pairs, pairs.rank() - 2);
  };
  return {paired(BinaryKind::kAdd, Times(b, outer.pixels, static_cast<double>(inner_extent)),
                 inner.pixels),
          paired(BinaryKind::kMul, outer.weights, inner.weights)};
}

Value Sampled(Builder& b, Value images, Value which, const Taps& taps) {
  const auto area = static_cast<double>(ElementCount(images.shape(), 2, images.rank()));
  const Value rows = b.Add(taps.pixels, Times(b, which, area));
  Shape shape = CommonShape(Types{rows.type(), taps.weights.type()});
  const auto as_matrix = [&](Value x) { return FlattenToMatrix(b, b.Expanded(x, shape), -1); };
  const Value table = FlattenToMatrix(b, WithAxisMoved(b, images, 1, -1), -1);
  const Value samples = b.Emit(Blend{}, {table, as_matrix(rows), as_matrix(taps.weights)});
  shape.back() = images.shape()[1];
  return b.Reshaped(samples, shape);
}

}  // namespace netparity::onnx
