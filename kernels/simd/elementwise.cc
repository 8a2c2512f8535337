#include "kernels/simd/elementwise.h"

#include <cstdint>
#include <numbers>
#include <variant>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/elementwise.cc"
#include <hwy/foreach_target.h>

#include <utility>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// The series is the logarithm of the normal distribution's tail, fitted so that the result is
// within 2e-8. Beyond that it falls for ever.
HWY_INLINE Vector Gelu(Vector x) {
  const Vector distance = hn::Abs(x);
  Vector series = Splat(-2.33454817e-06);
  HWY_UNROLL(8)
  for (const double coefficient : {3.37327182e-05, -0.000161267987, -0.000191770524, 0.00712695957,
                                   -0.0525336841, -0.459198256, -1.15110605, -1.0})
    series = hn::MulAdd(series, distance, Splat(coefficient));
  const Vector tail = PowerOfTwo(series);
  return hn::Mul(x, hn::IfThenElse(hn::Lt(x, Splat(0)), tail, hn::Sub(Splat(1), tail)));
}

// x * sigmoid(x * factor)
HWY_INLINE Vector Gated(Vector x, Vector factor) {
  const Vector exponent = hn::Mul(x, hn::Mul(factor, Splat(-std::numbers::log2e)));
  return hn::Div(x, hn::Add(PowerOfTwo(exponent), Splat(1)));
}

HWY_INLINE Vector GeluTanh(Vector x) {
  constexpr double kSlope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return Gated(x, hn::MulAdd(hn::Mul(x, x), Splat(kSlope * 0.044715), Splat(kSlope)));
}

// The bounds come first, since x86 gives the second operand if either is NaN.
HWY_INLINE Vector Clip(Vector x, Vector low, Vector high) { return hn::Min(high, hn::Max(low, x)); }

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
  if constexpr (kKind == UnaryKind::kSilu) return Gated(x, Splat(1));
  if constexpr (kKind == UnaryKind::kGeluTanh) return GeluTanh(x);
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

template <UnaryKind kKind>
HWY_INLINE Vector Activate(Vector x, Vector alpha, Vector beta) {
  if constexpr (kKind == UnaryKind::kClip) return Clip(x, alpha, beta);
  if constexpr (kKind == UnaryKind::kLeakyRelu)
    return hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Mul(x, alpha), x);
  if constexpr (kKind == UnaryKind::kHardSigmoid)
    return Clip(hn::MulAdd(x, alpha, beta), Splat(0), Splat(1));
  return Apply<kKind>(x, x);
}

template <UnaryKind kKind>
void ActivateBlock(const ActivationLoop& loop, const float* x, float* result, int64_t rows,
                   int64_t columns, int64_t stride) {
  const Vector alpha = hn::Set(kTag, loop.alpha);
  const Vector beta = hn::Set(kTag, loop.beta);
  if (columns == stride) columns *= std::exchange(rows, 1);
  for (int64_t start = 0; rows-- > 0; start += stride) {
    StoreEach(start, start + columns, result, [&](int64_t i, const auto& load) HWY_ATTR {
      return Activate<kKind>(load(x + i), alpha, beta);
    });
  }
}

template <UnaryKind... kKinds>
ActivationLoop ActivationAmong(const Unary& op) {
  ActivationLoop found = {.alpha = op.alpha, .beta = op.beta};
  ((found.run = op.kind == kKinds ? ActivateBlock<kKinds> : found.run), ...);
  return found;
}

[[maybe_unused]] ActivationLoop FindActivation(const Unary& op) {
  using enum UnaryKind;
  return ActivationAmong<kRelu, kLeakyRelu, kClip, kSigmoid, kTanh, kGelu, kGeluTanh, kHardSigmoid,
                         kHardSwish, kSilu, kSoftplus>(op);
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

ActivationLoop ActivationLoopFor(const Unary& op, VectorWidth width) {
  return NETPARITY_FOR_WIDTH(width, FindActivation)(op);
}

}  // namespace netparity::simd
#endif
