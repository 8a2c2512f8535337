#include "kernels/simd/bf16.h"

#include <bit>
#include <cstdint>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/bf16.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE uint32_t Rounded(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  if ((bits & 0x7F800000U) == 0) return (bits >> 16) & 0x8000U;
  // Rounding a NaN's payload could carry into its sign, and cutting it could leave infinity.
  return (is_nan ? bits | 0x00400000U : bits + 0x7FFFU + ((bits >> 16) & 1U)) >> 16;
}

[[maybe_unused]] void Round(const float* HWY_RESTRICT values, int64_t count,
                            float* HWY_RESTRICT pairs) {
  for (int64_t i = 0; i < count / 2; ++i)
    pairs[i] = std::bit_cast<float>(Rounded(values[2 * i]) | (Rounded(values[(2 * i) + 1]) << 16));
  if (count % 2 == 1) pairs[count / 2] = std::bit_cast<float>(Rounded(values[count - 1]));
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

RoundToPairs RoundToPairsFor(VectorWidth width) { return NETPARITY_FOR_WIDTH(width, Round); }

}  // namespace netparity::simd
#endif
