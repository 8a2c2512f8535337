#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "formats/node_builder.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

template <UnaryKind kKind>
Values LowerUnary(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  if (IsFloat(x.dtype())) return {b.Apply(kKind, x)};
  const Value zero = b.ScalarLike(x, 0);
  if (kKind == UnaryKind::kNeg) return {b.Sub(zero, x)};
  if (kKind == UnaryKind::kAbs) return {b.Apply(BinaryKind::kMax, x, b.Sub(zero, x))};
  if (kKind == UnaryKind::kRelu) return {b.Apply(BinaryKind::kMax, x, zero)};
  FailUnsupported("{} is not supported", x.dtype());
}

Values LowerLeakyRelu(const Site& site) {
  return {site.b.Emit(Unary{UnaryKind::kLeakyRelu, site.attributes.Float("alpha", 0.01F)},
                      {site.input()})};
}

Values LowerElu(const Site& site) {
  return {site.b.Emit(Unary{UnaryKind::kElu, site.attributes.Float("alpha", 1)}, {site.input()})};
}

Values LowerHardSigmoid(const Site& site) {
  const Unary op = {UnaryKind::kHardSigmoid, site.attributes.Float("alpha", 0.2F),
                    site.attributes.Float("beta", 0.5F)};
  return {site.b.Emit(op, {site.input()})};
}

Values LowerGelu(const Site& site) {
  const bool exact = site.attributes.Choice("approximate", {"none", "tanh"}) == "none";
  return {site.b.Apply(exact ? UnaryKind::kGelu : UnaryKind::kGeluTanh, site.input())};
}

Values LowerPRelu(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const Value scaled = b.Mul(x, site.input(1));
  RequireShape("the input times the slope", scaled.type(), x.shape());
  return {
      b.Emit(Select{}, {b.Emit(Compare{CompareKind::kLess}, {x, b.ScalarLike(x, 0)}), scaled, x})};
}

// None unless the bound is absent, or a constant that an attribute can hold.
std::optional<float> FixedBound(std::optional<Value> bound, float otherwise) {
  if (!bound) return otherwise;
  const Tensor* constant = ConstantValue(*bound);
  if (constant == nullptr || constant->dtype() != DType::kF32 || std::isnan(OnlyValue(*constant)))
    return std::nullopt;
  return constant->values<float>()[0];
}

Values LowerClip(const Site& site) {
  Value x = site.input();
  std::optional<float> low = FixedBound(site.optional_input(1), -INFINITY);
  std::optional<float> high = FixedBound(site.optional_input(2), INFINITY);
  if (site.opset < 11) {
    Require(site.inputs.size() == 1, "before opset 11, the bounds are attributes and not inputs");
    low = site.attributes.Float("min", -FLT_MAX);
    high = site.attributes.Float("max", FLT_MAX);
  }
  // Where the bounds cross, the upper one wins.
  if (low && high && IsFloat(x.dtype()))
    return {site.b.Emit(Unary{UnaryKind::kClip, std::min(*low, *high), *high}, {x})};
  for (const size_t index : {1, 2}) {
    const std::optional<Value> bound = site.optional_input(index);
    if (bound)
      x = site.b.Apply(index == 1 ? BinaryKind::kMax : BinaryKind::kMin, x,
                       site.b.Reshaped(*bound, {}));
  }
  return {x};
}

Values LowerReciprocal(const Site& site) {
  return {site.b.Div(site.b.ScalarLike(site.input(), 1), site.input())};
}

// Of two operands, or of any number.
template <BinaryKind kKind>
Values LowerFold(const Site& site) {
  Value result = site.input();
  for (size_t i = 1; i < site.inputs.size(); ++i)
    result = site.b.Apply(kKind, result, site.input(i));
  return {result};
}

template <BinaryKind kKind>
Values LowerBinary(const Site& site) {
  return {site.b.Apply(kKind, site.input(0), site.input(1))};
}

Values LowerMod(const Site& site) {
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

Values CastTo(const Site& site, DType dtype) {
  site.attributes.HaveNoEffect({"saturate", "round_mode"});  // They concern 8-bit floats.
  return {site.b.Converted(site.input(), dtype)};
}

Values LowerCast(const Site& site) {
  return CastTo(site, ToDType(site.attributes.RequiredInt("to")));
}

Values LowerCastLike(const Site& site) { return CastTo(site, site.input(1).dtype()); }

Values LowerIdentity(const Site& site) { return {site.input()}; }

Values LowerDropout(const Site& site) {
  const std::optional<Value> ratio = site.optional_input(1);
  const std::optional<Value> training = site.optional_input(2);
  if (training && OnlyValue(site.known(*training)) != 0 &&
      (!ratio || OnlyValue(site.known(*ratio)) != 0)) {
    FailUnsupported("training mode is not supported: ONNX does not say which elements it drops");
  }
  site.attributes.HaveNoEffect({site.opset < 12 ? "ratio" : "seed"});
  const Value x = site.input();
  if (site.output_count < 2) return {x};
  return {x, site.b.Filled({site.opset < 10 ? x.dtype() : DType::kBool, x.shape()}, 1)};
}

}  // namespace

std::span<const Operator> ElementwiseOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Abs", 1, LowerUnary<UnaryKind::kAbs>},
      {"Add", 2, LowerBinary<BinaryKind::kAdd>},
      {"And", 2, LowerLogic<BinaryKind::kMin>},
      {"Cast", 1, LowerCast},
      {"CastLike", 2, LowerCastLike},
      {"Ceil", 1, LowerUnary<UnaryKind::kCeil>},
      {"Clip", 3, LowerClip},
      {"Div", 2, LowerBinary<BinaryKind::kDiv>},
      {"Dropout", 3, LowerDropout},
      {"Elu", 1, LowerElu},
      {"Equal", 2, LowerCompare<CompareKind::kEqual>},
      {"Erf", 1, LowerUnary<UnaryKind::kErf>},
      {"Exp", 1, LowerUnary<UnaryKind::kExp>},
      {"Floor", 1, LowerUnary<UnaryKind::kFloor>},
      {"Gelu", 1, LowerGelu},
      {"Greater", 2, LowerCompare<CompareKind::kLess, true>},
      {"GreaterOrEqual", 2, LowerCompare<CompareKind::kLessOrEqual, true>},
      {"HardSigmoid", 1, LowerHardSigmoid},
      {"HardSwish", 1, LowerUnary<UnaryKind::kHardSwish>},
      {"Identity", 1, LowerIdentity},
      {"IsNaN", 1, LowerIsNan},
      {"LeakyRelu", 1, LowerLeakyRelu},
      {"Less", 2, LowerCompare<CompareKind::kLess>},
      {"LessOrEqual", 2, LowerCompare<CompareKind::kLessOrEqual>},
      {"Log", 1, LowerUnary<UnaryKind::kLog>},
      {"Max", kMany, LowerFold<BinaryKind::kMax>},
      {"Min", kMany, LowerFold<BinaryKind::kMin>},
      {"Mod", 2, LowerMod},
      {"Mul", 2, LowerBinary<BinaryKind::kMul>},
      {"Neg", 1, LowerUnary<UnaryKind::kNeg>},
      {"Not", 1, LowerNot},
      {"Or", 2, LowerLogic<BinaryKind::kMax>},
      {"PRelu", 2, LowerPRelu},
      {"Pow", 2, LowerPow},
      {"Reciprocal", 1, LowerReciprocal},
      {"Relu", 1, LowerUnary<UnaryKind::kRelu>},
      {"Sigmoid", 1, LowerUnary<UnaryKind::kSigmoid>},
      {"Softplus", 1, LowerUnary<UnaryKind::kSoftplus>},
      {"Sqrt", 1, LowerUnary<UnaryKind::kSqrt>},
      {"Sub", 2, LowerBinary<BinaryKind::kSub>},
      {"Sum", kMany, LowerFold<BinaryKind::kAdd>},
      {"Tanh", 1, LowerUnary<UnaryKind::kTanh>},
      {"Where", 3, LowerWhere},
  });
  return kOperators;
}

}  // namespace netparity::onnx
