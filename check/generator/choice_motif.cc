// Motifs of the operators that rank, scatter, sample and narrow, and of every function.

#include <cmath>

#include "check/generator/draft.h"

namespace netparity {
namespace {

Value AsMatrix(Draft& d, Value x) {
  return d.Reshaped(x, {x.shape()[0], ElementCount(x.shape(), 1, x.rank())});
}

// Some repeat, and some count from the end.
Value Rows(Draft& d, const Shape& shape, int64_t count) {
  Tensor rows(TensorType{DType::kI64, shape});
  for (int64_t& row : rows.mutable_values<int64_t>()) row = d.Pick(-count, count - 1);
  return d.Literal(rows);
}

// Multiples of a quarter, which no rounding has touched. Their ties and thresholds are exact.
Value Coarse(Draft& d, const Shape& shape) {
  Tensor values(TensorType{DType::kF32, shape});
  for (float& value : values.mutable_values<float>()) value = static_cast<float>(d.Pick(0, 12)) / 4;
  return d.Given(values);
}

Value AnyFunction(Draft& d, Value x) {
  const Unary op = {static_cast<UnaryKind>(d.Pick(0, std::ssize(kUnaryTraits) - 1)), 0.25F, 0.5F};
  const UnaryTraits& traits = op.traits();
  if (op.IsActivation()) return d.Emit(PickActivation(d), {x});
  if (traits.form == UnaryTraits::Form::kSteps)
    return d.Add(x, d.Apply(op.kind, Coarse(d, {x.shape().back()})));
  // Well inside its domain, and away from any pole.
  const double centre =
      std::isfinite(traits.least) && !std::isfinite(traits.most) ? traits.least + 1 : 0;
  const Value small = d.Mul(d.Apply(UnaryKind::kTanh, x), d.ScalarLike(x, 0.75));
  return d.Apply(op.kind, d.Add(small, d.ScalarLike(x, centre)));
}

Value Ranked(Draft& d, Value x) {
  const int64_t axis = d.Pick(0, x.rank() - 1);
  const int64_t extent = x.shape()[axis];
  const Value order = d.Emit(TopK{0, d.Pick(1, extent), d.OneIn(2)}, {Coarse(d, {extent})});
  return d.Emit(Gather{axis}, {x, order});
}

Value Suppressed(Draft& d, Value x) {
  const int64_t count = x.shape().back();
  const Value lows = Coarse(d, {1, count, 2});
  const Value boxes = d.Emit(Concat{2}, {lows, d.Add(lows, d.Filled(lows.type(), 1.5))});
  const Value candidates =
      d.Emit(Compare{CompareKind::kLess}, {d.ScalarLike(x, 0.3), Coarse(d, {1, count})});
  const Value kept = d.Emit(Suppress{d.Pick(1, count)}, {boxes, candidates, d.ScalarLike(x, 0.31)});
  return d.Emit(Select{}, {d.Reshaped(kept, {count}), x, d.Like(x.shape())});
}

Value Scattered(Draft& d, Value x) {
  const Value matrix = AsMatrix(d, x);
  const auto kind = static_cast<ScatterKind>(d.Pick(0, EnumNames(ScatterKind()).size() - 1));
  return d.Reshaped(d.Emit(Scatter{kind}, {matrix, Rows(d, {3}, x.shape()[0]),
                                           d.NewInput({3, matrix.shape()[1]})}),
                    x.shape());
}

Value Blended(Draft& d, Value x) {
  const Shape taps = {x.shape()[0], d.Pick(1, 4)};
  return d.Reshaped(
      d.Emit(Blend{}, {AsMatrix(d, x), Rows(d, taps, x.shape()[0]), d.Parameter(taps)}), x.shape());
}

Value Multiplied(Draft& d, Value x) {
  const int64_t axis = d.Pick(0, x.rank() - 1);
  const Value factors = d.Add(d.Apply(UnaryKind::kSigmoid, x), d.ScalarLike(x, 0.5));
  return d.Mul(x, d.Emit(Reduce{ReduceKind::kProduct, {axis}}, {factors}));
}

Value Narrowed(Draft& d, Value x) {
  const Value given = Coarse(d, {x.shape().back()});
  if (d.OneIn(2))
    return d.Add(x, d.Emit(Confine{d.PickOf({DType::kF16, DType::kF8E5M2}), d.OneIn(2)}, {given}));
  using enum BinaryKind;
  const Value whole = d.Converted(d.Mul(given, d.ScalarLike(x, 64)), DType::kI32);
  const Value bits = d.Apply(d.PickOf({kAnd, kOr, kXor, kShiftLeft, kShiftRight}), whole,
                             d.ScalarLike(whole, static_cast<double>(d.Pick(1, 6))));
  const Value wrapped = d.Emit(Confine{d.PickOf({DType::kI8, DType::kU8})}, {bits});
  return d.Add(x, d.Mul(d.Converted(wrapped, x.dtype()), d.ScalarLike(x, 1.0 / 128)));
}

}  // namespace

Value ChoiceMotif(Draft& d, Value x) {
  if (x.rank() == 0 || x.type().element_count() == 0) return x;
  return d.PickOf<Motif>({AnyFunction, AnyFunction, Ranked, Suppressed, Scattered, Blended,
                          Multiplied, Narrowed})(d, x);
}

}  // namespace netparity
