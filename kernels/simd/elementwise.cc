#include "kernels/simd/elementwise.h"

#include <cstdint>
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

HWY_INLINE Vector Sigmoid(Vector x) {
  const Vector small = ExpOfNegative(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, Splat(0)), small, Splat(1)), hn::Add(small, Splat(1)));
}

template <UnaryKind kKind>
HWY_INLINE Vector Apply(Vector x, Vector /*unused*/) {
  if constexpr (kKind == UnaryKind::kRelu) return hn::IfThenZeroElse(hn::Lt(x, Splat(0)), x);
  if constexpr (kKind == UnaryKind::kSigmoid) return Sigmoid(x);
  if constexpr (kKind == UnaryKind::kTanh)
    return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kTag, x));
  if constexpr (kKind == UnaryKind::kSilu) return hn::Mul(x, Sigmoid(x));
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
    return Among<kRelu, kSigmoid, kTanh, kSilu, kNeg, kSqrt>(unary->kind);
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
