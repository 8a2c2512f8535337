#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "formats/node_builder.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

Values LowerReciprocal(const Site& site) {
  return {site.b.Div(site.b.ScalarLike(site.input(), 1), site.input())};
}

// Of two operands, or of any number.
template <BinaryKind kKind>
Values LowerFold(const Site& site) {
  Value result = site.input();
  for (size_t i = 1; i < site.data.size(); ++i) result = site.b.Apply(kKind, result, site.input(i));
  return {result};
}

template <BinaryKind kKind>
Values LowerBinary(const Site& site) {
  return {site.b.Apply(kKind, site.input(0), site.input(1))};
}

// Of i64 that hold the bits of u64. Half the dividend is positive, and the quotient from that is
// at most 1 too small.
Value UnsignedQuotient(Builder& b, Value x, Value y) {
  const auto fits = [&](Value rest) {
    return b.Converted(AtMost(b, WithSignBitFlipped(b, y), WithSignBitFlipped(b, rest)),
                       DType::kI64);
  };
  const Value is_huge = IsBelow(b, y, 0);
  const Value half =
      b.Div(With(b, BinaryKind::kShiftRight, x, 1), Where(b, is_huge, b.ScalarLike(y, 1), y));
  const Value even = Where(b, is_huge, b.ScalarLike(y, 0), Times(b, half, 2));
  return b.Add(even, fits(b.Sub(x, b.Mul(even, y))));
}

Values LowerDiv(const Site& site) {
  const Value x = site.input(0);
  return {site.element_type() == DType::kU64 ? UnsignedQuotient(site.b, x, site.input(1))
                                             : site.b.Div(x, site.input(1))};
}

Values LowerMod(const Site& site) {
  const Value x = site.input(0);
  if (site.element_type() == DType::kU64) {
    site.attributes.HaveNoEffect({"fmod"});
    return {site.b.Sub(x, site.b.Mul(UnsignedQuotient(site.b, x, site.input(1)), site.input(1)))};
  }
  return site.attributes.Flag("fmod") ? LowerBinary<BinaryKind::kFmod>(site)
                                      : LowerBinary<BinaryKind::kMod>(site);
}

// Base and exponent may differ in type. Narrowing a large exponent would lose whether it is odd.
DType PowerDType(Value base, Value exponent) {
  if (base.dtype() == exponent.dtype()) return base.dtype();
  if (!IsFloat(base.dtype())) return IsFloat(exponent.dtype()) ? DType::kF64 : DType::kI64;
  const Tensor* constant = ConstantValue(exponent);
  const bool is_exact = constant != nullptr && constant->size() == 1 &&
                        std::abs(constant->At(0)) <= 0x1p24 &&
                        static_cast<float>(constant->At(0)) == constant->At(0);
  return is_exact ? base.dtype() : DType::kF64;
}

Values LowerPow(const Site& site) {
  Builder& b = site.b;
  const Value base = site.input(0);
  const Value exponent = site.input(1);
  const Tensor* constant = ConstantValue(exponent);
  if (constant != nullptr && constant->size() == 1 && constant->At(0) == 2 &&
      exponent.rank() <= base.rank()) {
    return {b.Mul(base, base)};
  }
  const DType dtype = PowerDType(base, exponent);
  return {
      b.Converted(b.Apply(BinaryKind::kPow, b.Converted(base, dtype), b.Converted(exponent, dtype)),
                  base.dtype())};
}

template <CompareKind kKind, bool kSwapped = false>
Values LowerCompare(const Site& site) {
  return {
      site.b.Emit(Compare{kKind}, {site.input(kSwapped ? 1 : 0), site.input(kSwapped ? 0 : 1)})};
}

Value Boolean(Value x) {
  Require(x.dtype() == DType::kBool, "takes booleans, got {}", x.type());
  return x;
}

template <BinaryKind kKind>
Values LowerLogic(const Site& site) {
  return {site.b.Apply(kKind, Boolean(site.input(0)), site.input(1))};
}

Values LowerNot(const Site& site) {
  const Value x = Boolean(site.input());
  return {site.b.Emit(Compare{CompareKind::kEqual}, {x, site.b.ScalarLike(x, 0)})};
}

Values LowerIsNan(const Site& site) {
  return {site.b.Emit(Compare{CompareKind::kNotEqual}, {site.input(), site.input()})};
}

Values LowerWhere(const Site& site) { return {site.b.Emit(Select{}, site.all_inputs())}; }

Values LowerXor(const Site& site) {
  return {Differ(site.b, Boolean(site.input(0)), site.input(1))};
}

Values LowerMean(const Site& site) {
  return {With(site.b, BinaryKind::kDiv, LowerFold<BinaryKind::kAdd>(site)[0],
               static_cast<double>(site.data.size()))};
}

Values LowerIsInf(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  RequireFloats({&x.type(), 1});
  const bool positive = site.attributes.Flag("detect_positive", true);
  const bool negative = site.attributes.Flag("detect_negative", true);
  if (!positive && !negative) return {b.Filled({DType::kBool, x.shape()}, 0)};
  return {Is(b, positive && negative ? b.Apply(UnaryKind::kAbs, x) : x,
             positive ? INFINITY : -INFINITY)};
}

Values LowerSign(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const Value below = b.ScalarLike(x, site.element_type() == DType::kU64 ? 1 : -1);
  return {Where(b, IsAbove(b, x, 0), b.ScalarLike(x, 1), Where(b, IsBelow(b, x, 0), below, x))};
}

}  // namespace

std::span<const Operator> ElementwiseOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Add", 2, LowerBinary<BinaryKind::kAdd>},
      {"And", 2, LowerLogic<BinaryKind::kMin>},
      {"Div", 2, LowerDiv},
      {"Equal", 2, LowerCompare<CompareKind::kEqual>},
      {"Greater", 2, LowerCompare<CompareKind::kLess, true>},
      {"GreaterOrEqual", 2, LowerCompare<CompareKind::kLessOrEqual, true>},
      {"IsInf", 1, LowerIsInf},
      {"IsNaN", 1, LowerIsNan},
      {"Less", 2, LowerCompare<CompareKind::kLess>},
      {"LessOrEqual", 2, LowerCompare<CompareKind::kLessOrEqual>},
      {"Max", kMany, LowerFold<BinaryKind::kMax>},
      {"Mean", kMany, LowerMean},
      {"Min", kMany, LowerFold<BinaryKind::kMin>},
      {"Mod", 2, LowerMod},
      {"Mul", 2, LowerBinary<BinaryKind::kMul>},
      {"Not", 1, LowerNot},
      {"Or", 2, LowerLogic<BinaryKind::kMax>},
      {"Pow", 2, LowerPow},
      {"Reciprocal", 1, LowerReciprocal},
      {"Sign", 1, LowerSign},
      {"Sub", 2, LowerBinary<BinaryKind::kSub>},
      {"Sum", kMany, LowerFold<BinaryKind::kAdd>},
      {"Where", 3, LowerWhere, 1},
      {"Xor", 2, LowerXor},
  });
  return kOperators;
}

}  // namespace netparity::onnx
