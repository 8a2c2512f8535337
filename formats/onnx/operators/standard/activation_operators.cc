// Functions of one element.

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "formats/formulas.h"
#include "formats/node_builder.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/named_activations.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "formats/onnx/operators/unary_spellings.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

Values LowerUnary(const Site& site) {
  Builder& b = site.b;
  const UnaryKind kind = std::ranges::find(kUnarySpellings, site.type, &UnarySpelling::type)->kind;
  const Value x = site.input();
  if (IsFloat(x.dtype())) return {b.Apply(kind, x)};
  const Value zero = b.ScalarLike(x, 0);
  if (kind == UnaryKind::kNeg) return {b.Sub(zero, x)};
  if (kind == UnaryKind::kAbs)
    return {TraitsOf(site.element_type()).lowest == 0
                ? x
                : b.Apply(BinaryKind::kMax, x, b.Sub(zero, x))};
  if (kind == UnaryKind::kRelu) return {b.Apply(BinaryKind::kMax, x, zero)};
  FailUnsupported("{} is not supported", site.element_type());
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
    Require(site.data.size() == 1, "before opset 11, the bounds are attributes and not inputs");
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

Values LowerSelu(const Site& site) {
  const NamedActivation selu = {
      "Selu", site.attributes.Float("alpha", site.opset < 6 ? 1.6732F : 1.67326319F),
      site.attributes.Float("gamma", site.opset < 6 ? 1.0507F : 1.05070102F)};
  return {selu.Apply(site.b, site.input())};
}

Values LowerCelu(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const float alpha = site.attributes.Float("alpha", 1);
  const Value scaled = With(b, BinaryKind::kDiv, x, alpha);
  if (alpha > 0) return {Times(b, b.Emit(Unary{UnaryKind::kElu, 1}, {scaled}), alpha)};
  return {Where(b, IsBelow(b, x, 0), Times(b, Plus(b, b.Apply(UnaryKind::kExp, scaled), -1), alpha),
                x)};
}

Values LowerMish(const Site& site) {
  Builder& b = site.b;
  return {
      b.Mul(site.input(), b.Apply(UnaryKind::kTanh, b.Apply(UnaryKind::kSoftplus, site.input())))};
}

Values LowerSoftsign(const Site& site) {
  return {NamedActivation{"Softsign"}.Apply(site.b, site.input())};
}

Values LowerSwish(const Site& site) {
  Builder& b = site.b;
  const float alpha = site.attributes.Float("alpha", site.type == "Swish" ? 1 : 1.702F);
  return {b.Mul(site.input(), b.Apply(UnaryKind::kSigmoid, Times(b, site.input(), alpha)))};
}

Values LowerThresholdedRelu(const Site& site) {
  return {NamedActivation{"ThresholdedRelu", site.attributes.Float("alpha", 1)}.Apply(
      site.b, site.input())};
}

Values LowerShrink(const Site& site) {
  Builder& b = site.b;
  const DType dtype = site.input().dtype();
  const Value x = b.Converted(site.input(), IsFloat(dtype) ? dtype : DType::kF64);
  const float bias = site.attributes.Float("bias", 0);
  const float edge = site.attributes.Float("lambd", 0.5F);
  const Value above = Where(b, IsAbove(b, x, edge), Plus(b, x, -bias), 0);
  return {b.Converted(Where(b, IsBelow(b, x, -edge), Plus(b, x, bias), above), dtype)};
}

}  // namespace

std::span<const Operator> ActivationOperators() {
  static constexpr auto kWithAttributes = std::to_array<Operator>({
      {"Celu", 1, LowerCelu},
      {"Clip", 3, LowerClip},
      {"Elu", 1, LowerElu},
      {"Gelu", 1, LowerGelu},
      {"HardSigmoid", 1, LowerHardSigmoid},
      {"LeakyRelu", 1, LowerLeakyRelu},
      {"Mish", 1, LowerMish},
      {"PRelu", 2, LowerPRelu},
      {"Selu", 1, LowerSelu},
      {"Shrink", 1, LowerShrink},
      {"Softsign", 1, LowerSoftsign},
      {"Swish", 1, LowerSwish},
      {"ThresholdedRelu", 1, LowerThresholdedRelu},
      {"com.microsoft.QuickGelu", 1, LowerSwish},
  });
  static const auto kOperators = [] {
    std::vector<Operator> all(kWithAttributes.begin(), kWithAttributes.end());
    for (const UnarySpelling& spelling : kUnarySpellings)
      all.push_back({spelling.type, 1, LowerUnary});
    return all;
  }();
  return kOperators;
}

}  // namespace netparity::onnx
