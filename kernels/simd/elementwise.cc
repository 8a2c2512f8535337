#include "kernels/simd/elementwise.h"

#include <cstdint>
#include <numbers>
#include <variant>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/elementwise.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// With Abramowitz and Stegun's formula 7.1.26 for erfc, which is within 1.5e-7.
HWY_INLINE Vector Gelu(Vector x) {
  const Vector t =
      hn::Div(Splat(1), hn::MulAdd(hn::Abs(x), Splat(0.3275911 / std::numbers::sqrt2), Splat(1)));
  Vector series = Splat(1.061405429 / 2);
  for (const double coefficient : {-1.453152027, 1.421413741, -0.284496736, 0.254829592, 0.0})
    series = hn::MulAdd(series, t, Splat(coefficient / 2));
  const Vector tail = hn::Mul(series, FlushedExpOfNegative(hn::Mul(hn::Mul(x, Splat(-0.5)), x)));
  return hn::Mul(x, hn::IfThenElse(hn::Lt(x, Splat(0)), tail, hn::Sub(Splat(1), tail)));
}

HWY_INLINE Vector HardSwish(Vector x) {
  return hn::Mul(x, hn::Clamp(hn::MulAdd(x, Splat(1.0 / 6), Splat(0.5)), Splat(0), Splat(1)));
}

// max(x, 0) + log(1 + t), with t = exp(-|x|). That logarithm is 2 atanh(t / (2 + t)), whose series
// falls by a factor of 9 or more with each term.
HWY_INLINE Vector Softplus(Vector x) {
  const Vector t = ExpOfNegative(hn::Neg(hn::Abs(x)));
  const Vector z = hn::Div(t, hn::Add(t, Splat(2)));
  const Vector square = hn::Mul(z, z);
  Vector series = Splat(2.0 / 15);
  for (const double divisor : {13, 11, 9, 7, 5, 3, 1})
    series = hn::MulAdd(series, square, Splat(2 / divisor));
  return hn::MulAdd(series, z, hn::IfThenZeroElse(hn::Lt(x, Splat(0)), x));
}

template <UnaryKind kKind>
HWY_INLINE Vector Apply(Vector x, Vector /*unused*/) {
  if constexpr (kKind == UnaryKind::kRelu) return hn::IfThenZeroElse(hn::Lt(x, Splat(0)), x);
  if constexpr (kKind == UnaryKind::kSigmoid) return Sigmoid(x);
  if constexpr (kKind == UnaryKind::kTanh) return Tanh(x);
  if constexpr (kKind == UnaryKind::kSilu) return hn::Mul(x, Sigmoid</*kMayFlush=*/true>(x));
  if constexpr (kKind == UnaryKind::kGelu) return Gelu(x);
  if constexpr (kKind == UnaryKind::kHardSwish) return HardSwish(x);
  if constexpr (kKind == UnaryKind::kSoftplus) return Softplus(x);
  if constexpr (kKind == UnaryKind::kNeg) return hn::Neg(x);
  return hn::Sqrt(x);
}

template <BinaryKind kKind>
HWY_INLINE Vector Apply(Vector a, Vector b) {
  if constexpr (kKind == BinaryKind::kAdd) return hn::Add(a, b);
  if constexpr (kKind == BinaryKind::kSub) return hn::Sub(a, b);
  if constexpr (kKind == BinaryKind::kMul) return hn::Mul(a, b);
  if constexpr (kKind == BinaryKind::kDiv) return hn::Div(a, b);
  return hn::IfThenZeroElse(hn::Le(b, Splat(0)), a);
}

template <auto kKind>
void Loop(const float* a, const float* b, float* result, int64_t count) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    hn::StoreU(Apply<kKind>(hn::LoadU(kTag, a + i), hn::LoadU(kTag, b + i)), kTag, result + i);
  if (i < count)
    hn::StoreN(Apply<kKind>(hn::LoadN(kTag, a + i, count - i), hn::LoadN(kTag, b + i, count - i)),
               kTag, result + i, count - i);
}

template <auto... kKinds, typename Kind>
StepLoop Among(Kind kind) {
  StepLoop found = nullptr;
  ((found = kind == kKinds ? Loop<kKinds> : found), ...);
  return found;
}

[[maybe_unused]] StepLoop Find(const PostOps::Step& step) {
  using enum UnaryKind;
  using enum BinaryKind;
  if (const auto* unary = std::get_if<Unary>(&step))
    return Among<kRelu, kSigmoid, kTanh, kSilu, kGelu, kHardSwish, kSoftplus, kNeg, kSqrt>(
        unary->kind);
  return Among<kAdd, kSub, kMul, kDiv, kGate>(std::get<Binary>(step).kind);
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

StepLoop StepLoopFor(const PostOps::Step& step, VectorWidth width) {
  return NETPARITY_FOR_WIDTH(width, Find)(step);
}

}  // namespace netparity::simd
#endif
