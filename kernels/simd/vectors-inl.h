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
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kTag;
using Vector = hn::Vec<decltype(kTag)>;
inline constexpr int64_t kLanes = hn::MaxLanes(kTag);

template <size_t kSize>
using Vectors = std::array<Vector, kSize>;

HWY_INLINE Vector Splat(double value) { return hn::Set(kTag, static_cast<float>(value)); }

// Fills result[begin, end) with step(i, load), where load(pointer) reads as many floats as are
// left.
template <typename Step>
HWY_INLINE void StoreEach(int64_t begin, int64_t end, float* result, const Step& step) {
  int64_t i = begin;
  for (; i + kLanes <= end; i += kLanes)
    hn::StoreU(step(i, [](const float* from) HWY_ATTR { return hn::LoadU(kTag, from); }), kTag,
               result + i);
  if (i < end)
    hn::StoreN(step(i, [&](const float* from) HWY_ATTR { return hn::LoadN(kTag, from, end - i); }),
               kTag, result + i, end - i);
}

// Sums each lane in float64, since float32 loses a digit for every tenfold of like terms.
class LongSum {
 public:
  HWY_INLINE LongSum() : lower_(hn::Zero(kWide)), upper_(hn::Zero(kWide)) {}

  HWY_INLINE void Add(Vector term) {
    lower_ = hn::Add(lower_, hn::PromoteLowerTo(kWide, term));
    upper_ = hn::Add(upper_, hn::PromoteUpperTo(kWide, term));
  }

  HWY_INLINE Vector Rounded() const {
    const hn::Half<decltype(kTag)> half;
    return hn::Combine(kTag, hn::DemoteTo(half, upper_), hn::DemoteTo(half, lower_));
  }

 private:
  static constexpr hn::ScalableTag<double> kWide = {};
  hn::Vec<decltype(kWide)> lower_;
  hn::Vec<decltype(kWide)> upper_;
};

// For x that is at most 0, or NaN.
HWY_INLINE Vector ExpOfNegative(Vector x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(kTag, x));
}

// exp(x) = power * (1 + fraction), for such an x. The power is 0 where that is below 8.3e-39.
struct SplitExp {
  Vector power;
  Vector fraction;
};

HWY_INLINE SplitExp SplitExpOfNegative(Vector x) {
  // x86 gives the second operand if either is NaN.
  x = hn::Max(Splat(-88), x);
  // Adding this rounds to an integer, and leaves in the lowest bits the exponent field of 2 to that
  // power.
  const Vector rounder = Splat((3 << 22) + 127);
  const Vector shifted = hn::MulAdd(x, Splat(std::numbers::log2e), rounder);
  const Vector exponent = hn::Sub(shifted, rounder);
  // It has few enough bits for its multiples to be exact.
  constexpr double kShortLn2 = 355.0 / 512;
  Vector rest = hn::NegMulAdd(exponent, Splat(kShortLn2), x);
  rest = hn::NegMulAdd(exponent, Splat(std::numbers::ln2 - kShortLn2), rest);
  // Fitted for the least largest relative error, 3e-9, within ln(2) / 2 of 0.
  Vector series = Splat(0.00138146132);
  for (const double coefficient : {0.00836870993, 0.0416683874, 0.166665207, 0.499999935, 1.0})
    series = hn::MulAdd(series, rest, Splat(coefficient));
  const hn::RebindToUnsigned<decltype(kTag)> bits;
  return {hn::BitCast(kTag, hn::ShiftLeft<23>(hn::BitCast(bits, shifted))), hn::Mul(series, rest)};
}

// Half the instructions of ExpOfNegative.
HWY_INLINE Vector FlushedExpOfNegative(Vector x) {
  const auto [power, fraction] = SplitExpOfNegative(x);
  return hn::MulAdd(power, fraction, power);
}

// 2 to the power x, within 1e-7 of its value. It is 0 below 2^-126, which spares denormals.
HWY_INLINE Vector PowerOfTwo(Vector x) {
#if HWY_TARGET == HWY_AVX3
  const Vector fraction = {_mm512_reduce_ps(x.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
#else
  // x86 gives the second operand if either is NaN.
  x = hn::Min(Splat(128), hn::Max(Splat(-127), x));
  const Vector whole = hn::Floor(x);
  const Vector fraction = hn::Sub(x, whole);
#endif
  // Fitted for the least largest relative error from 0 to 1.
  Vector series = Splat(0.00186712912);
  // NOLINTNEXTLINE(modernize-use-std-numbers): the fit moves it away from ln(2).
  for (const double coefficient : {0.00901703325, 0.0557999101, 0.240164451, 0.693151312, 1.0})
    series = hn::MulAdd(series, fraction, Splat(coefficient));
#if HWY_TARGET == HWY_AVX3
  return {_mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(x.raw, Splat(-126).raw, _CMP_NLT_UQ),
                                 series.raw, x.raw)};
#else
  // The sum has the exponent field of that power in its lowest bits.
  const hn::RebindToUnsigned<decltype(kTag)> bits;
  const auto field = hn::BitCast(bits, hn::Add(whole, Splat((3 << 22) + 127)));
  return hn::Mul(series, hn::BitCast(kTag, hn::ShiftLeft<23>(field)));
#endif
}

template <bool kMayFlush = false>
HWY_INLINE Vector Sigmoid(Vector x) {
  const Vector negative = hn::Neg(hn::Abs(x));
  const Vector small = kMayFlush ? FlushedExpOfNegative(negative) : ExpOfNegative(negative);
  return hn::Div(hn::IfThenElse(hn::Lt(x, Splat(0)), small, Splat(1)), hn::Add(small, Splat(1)));
}

HWY_INLINE Vector Tanh(Vector x) {
  const auto [power, fraction] = SplitExpOfNegative(hn::Mul(hn::Abs(x), Splat(-2)));
  const Vector less_one = hn::MulAdd(power, fraction, hn::Sub(power, Splat(1)));
  return hn::CopySign(hn::Div(less_one, hn::Add(less_one, Splat(2))), x);
}

// A product's accumulators fill the registers: 24 of AVX-512's 32, or 12 of AVX2's 16.
inline constexpr int64_t kTileRows = 6;
inline constexpr int64_t kTileVectors = kLanes == 16 ? 4 : 2;

}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
