// Conversions between element types.

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// The upper half of u64 is negative in its wide type. Halving keeps the last bit, for rounding.
Value UnsignedToFloat(Builder& b, Value x, DType to) {
  const Value half = b.Apply(BinaryKind::kOr, With(b, BinaryKind::kShiftRight, x, 1),
                             With(b, BinaryKind::kAnd, x, 1));
  return Where(b, IsBelow(b, x, 0), Times(b, b.Converted(half, to), 2), b.Converted(x, to));
}

Value FloatToUnsigned(Builder& b, Value x) {
  return b.Converted(Where(b, IsBelow(b, x, 0x1p63), x, Plus(b, x, -0x1p64)), DType::kI64);
}

// A power of two that is rounded to the nearest goes up from 1.5 on. So the other ways of rounding
// look at that result.
Value ToPowerOfTwo(const Site& site, Value x, const Confine& nearest) {
  Builder& b = site.b;
  const std::string mode = site.attributes.Choice("round_mode", {"up", "down", "nearest"});
  if (mode != "nearest") {
    const Value size = b.Apply(UnaryKind::kAbs, x);
    const Value near = b.Emit(nearest, {x});
    x = mode == "up" ? Where(b, Less(b, near, size), Times(b, near, 2), near)
                     : Where(b, Less(b, size, near), Times(b, near, 0.5), near);
  }
  return b.Emit(nearest, {x});
}

Values LowerCast(const Site& site) {
  const Value x = site.input();
  if (site.type == "CastLike") site.input(1);
  const DType to =
      site.type == "Cast" ? ToDType(site.attributes.RequiredInt("to")) : site.element_type(1);
  const Value y = CastTo(site, x, site.element_type(), to);
  site.attributes.HaveNoEffect({"saturate", "round_mode"});  // They concern 8-bit floats.
  return {site.Typed(y, to)};
}

struct FloatLayout {
  int mantissa_bits;
  int exponent_bits;

  int64_t top_exponent() const { return (int64_t{1} << exponent_bits) - 1; }
  // The last place of a number with that field for its exponent.
  double LastPlace(int64_t exponent) const {
    return std::ldexp(1.0, static_cast<int>(std::max<int64_t>(exponent, 1) - (top_exponent() / 2) -
                                            mantissa_bits));
  }
};

FloatLayout LayoutOf(DType dtype) {
  if (dtype == DType::kF32) return {23, 8};
  if (dtype == DType::kF64) return {52, 11};
  if (TraitsOf(dtype).bits != 16) FailUnsupported("{} is not supported", dtype);
  return {TraitsOf(dtype).mantissa_bits, 15 - TraitsOf(dtype).mantissa_bits};
}

Value LastPlaces(Builder& b, const FloatLayout& layout, Value exponents) {
  const Value table = Table(b, {DType::kF64, {layout.top_exponent() + 1}},
                            [&](int64_t exponent) { return layout.LastPlace(exponent); });
  return b.Emit(Gather{0}, {table, exponents});
}

// From i64 to f64.
Value FloatWithBits(Builder& b, Value bits, const FloatLayout& layout) {
  using enum BinaryKind;
  const double unit = std::ldexp(1.0, layout.mantissa_bits);
  const Value upper = With(b, kShiftRight, bits, layout.mantissa_bits);
  const Value exponent = With(b, kAnd, upper, static_cast<double>(layout.top_exponent()));
  const Value mantissa = With(b, kAnd, bits, unit - 1);
  const Value steps =
      b.Converted(Where(b, Is(b, exponent, 0), mantissa, Plus(b, mantissa, unit)), DType::kF64);
  const Value special = Where(b, Is(b, mantissa, 0), b.ScalarLike(steps, INFINITY), NAN);
  const Value size = Where(b, Is(b, exponent, static_cast<double>(layout.top_exponent())), special,
                           b.Mul(steps, LastPlaces(b, layout, exponent)));
  return Where(b, Is(b, With(b, kAnd, With(b, kShiftRight, upper, layout.exponent_bits), 1), 0),
               size, b.Apply(UnaryKind::kNeg, size));
}

// From f64 to i64. Every NaN gives the usual quiet one.
Value BitsOfFloat(Builder& b, Value x, const FloatLayout& layout) {
  const double unit = std::ldexp(1.0, layout.mantissa_bits);
  const Value size = b.Apply(UnaryKind::kAbs, x);
  const Value is_finite = IsBelow(b, size, INFINITY);
  // The exponent is found bit by bit.
  Value exponent = b.Filled({DType::kI64, {}}, 0);
  for (int bit = layout.exponent_bits - 1; bit >= 0; --bit) {
    const Value higher = Plus(b, exponent, std::ldexp(1.0, bit));
    exponent =
        Where(b, Less(b, size, Times(b, LastPlaces(b, layout, higher), unit)), exponent, higher);
  }
  const Value steps = b.Div(Where(b, is_finite, size, 0), LastPlaces(b, layout, exponent));
  const Value mantissa = With(
      b, BinaryKind::kAnd, b.Converted(b.Apply(UnaryKind::kRound, steps), DType::kI64), unit - 1);
  const Value sign = b.Converted(
      Either(b, IsBelow(b, x, 0), IsBelow(b, b.Div(b.ScalarLike(x, 1), x), 0)), DType::kI64);
  const Value upper = b.Add(With(b, BinaryKind::kShiftLeft, sign, layout.exponent_bits), exponent);
  return b.Add(With(b, BinaryKind::kShiftLeft, upper, layout.mantissa_bits),
               Where(b, Equal(b, x, x), mantissa, unit / 2));
}

Values LowerBitCast(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const DType from = site.element_type();
  const DType to = ToDType(site.attributes.RequiredInt("to"));
  Require(TraitsOf(from).bits == TraitsOf(to).bits, "{} and {} differ in width", from, to);
  if (from == to) return {site.Typed(x, to)};
  const Value bits = IsFloat(from) ? BitsOfFloat(b, b.Converted(x, DType::kF64), LayoutOf(from))
                                   : b.Converted(x, DType::kI64);
  return {site.Typed(IsFloat(to) ? b.Converted(FloatWithBits(b, bits, LayoutOf(to)), WideType(to))
                                 : CastTo(site, bits, DType::kI64, to),
                     to)};
}

}  // namespace

Value CastTo(const Site& site, Value x, DType from, DType to) {
  Builder& b = site.b;
  if (from == to) return x;
  if (from == DType::kU64 && IsFloat(to)) x = UnsignedToFloat(b, x, WideType(to));
  if (!IsNarrow(to)) return b.Converted(x, to);
  if (to == DType::kU64) return IsFloat(from) ? FloatToUnsigned(b, x) : b.Converted(x, DType::kI64);
  if (IsInteger(to)) return b.Emit(Confine{to}, {b.Converted(x, WideType(to))});

  const bool is_half = TraitsOf(to).bits == 16;
  const Confine confine = {to, !is_half && site.attributes.Flag("saturate", true),
                           is_half && site.host.has_half_floats()};
  // Going through float32 would round twice.
  x = b.Converted(x, x.dtype() == DType::kF32 || confine.is_noise ? DType::kF32 : DType::kF64);
  return b.Converted(to == DType::kF8E8M0 ? ToPowerOfTwo(site, x, confine) : b.Emit(confine, {x}),
                     DType::kF32);
}

std::span<const Operator> CastOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"BitCast", 1, LowerBitCast},
      {"Cast", 1, LowerCast},
      {"CastLike", 2, LowerCast},
  });
  return kOperators;
}

}  // namespace netparity::onnx
