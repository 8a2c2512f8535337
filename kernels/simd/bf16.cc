#include "kernels/simd/bf16.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/bf16.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
// As in product.cc. Only RoundNatively can use it.
#if HWY_TARGET == HWY_AVX3
#pragma GCC target("avx512bf16")
#endif
namespace netparity::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE uint32_t Rounded(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  if ((bits & 0x7F800000U) == 0) return (bits >> 16) & 0x8000U;
  // Rounding a NaN's payload could carry into its sign, and cutting it could leave infinity.
  return (is_nan ? bits | 0x00400000U : bits + 0x7FFFU + ((bits >> 16) & 1U)) >> 16;
}

void Round(const float* HWY_RESTRICT values, int64_t count, float* HWY_RESTRICT pairs) {
  for (int64_t i = 0; i < count / 2; ++i)
    pairs[i] = std::bit_cast<float>(Rounded(values[2 * i]) | (Rounded(values[(2 * i) + 1]) << 16));
  if (count % 2 == 1) pairs[count / 2] = std::bit_cast<float>(Rounded(values[count - 1]));
}

#if HWY_TARGET == HWY_AVX3
HWY_INLINE Vector Paired(Vector first, Vector second) {
  return {reinterpret_cast<__m512>(_mm512_cvtne2ps_pbh(second.raw, first.raw))};
}

void RoundNatively(const float* values, int64_t count, float* pairs) {
  for (; count >= 2 * kLanes; count -= 2 * kLanes, values += 2 * kLanes, pairs += kLanes)
    hn::StoreU(Paired(hn::LoadU(kTag, values), hn::LoadU(kTag, values + kLanes)), kTag, pairs);
  if (count == 0) return;
  const int64_t first = std::min(count, kLanes);
  hn::StoreN(Paired(hn::LoadN(kTag, values, first), hn::LoadN(kTag, values + first, count - first)),
             kTag, pairs, CeilDiv(count, 2));
}
#endif

[[maybe_unused]] RoundToPairs Find([[maybe_unused]] Word word) {
#if HWY_TARGET == HWY_AVX3
  if (word == Word::kNativeBf16Pair) return RoundNatively;
#endif
  return Round;
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

RoundToPairs RoundToPairsFor(VectorWidth width, Word word) {
  return NETPARITY_FOR_WIDTH(width, Find)(word);
}

}  // namespace netparity::simd
#endif
