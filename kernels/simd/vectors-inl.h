// What the vectorised kernels share. Highway includes it again for each target.
#if defined(NETPARITY_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef NETPARITY_VECTORS_INL_H_
#undef NETPARITY_VECTORS_INL_H_
#else
#define NETPARITY_VECTORS_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kTag;
using Vector = hn::Vec<decltype(kTag)>;
inline constexpr int64_t kLanes = hn::MaxLanes(kTag);

template <size_t kSize>
using Vectors = std::array<Vector, kSize>;

HWY_INLINE Vector Splat(double value) { return hn::Set(kTag, static_cast<float>(value)); }

// For x that is at most 0, or NaN.
HWY_INLINE Vector ExpOfNegative(Vector x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(kTag, x));
}

HWY_INLINE Vector Sigmoid(Vector x) {
  const Vector small = ExpOfNegative(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, Splat(0)), small, Splat(1)), hn::Add(small, Splat(1)));
}

HWY_INLINE Vector Tanh(Vector x) { return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kTag, x)); }

// A product's accumulators fill the registers: 24 of AVX-512's 32, or 12 of AVX2's 16.
inline constexpr int64_t kTileRows = 6;
inline constexpr int64_t kTileVectors = kLanes == 16 ? 4 : 2;

}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
