#include "kernels/simd/codes.h"

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/codes.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// x86 gives the second operand if either is NaN.
HWY_INLINE Vector Clamped(Vector x, Grid grid) {
  return hn::Min(hn::Max(hn::Div(x, Splat(grid.scale)), Splat(grid.low)), Splat(grid.high));
}

void SnapAll(const float* x, int64_t count, Grid grid, float* result) {
  StoreEach(0, count, result, [&](int64_t i, const auto& load) HWY_ATTR {
    return hn::Mul(hn::Round(Clamped(load(x + i), grid)), Splat(grid.scale));
  });
}

template <typename Count>
void CountSteps(const float* x, int64_t count, Grid grid, Count* result) {
  const auto origin = hn::NearestInt(Splat(std::is_signed_v<Count> ? 0 : grid.low));
  const hn::Rebind<Count, decltype(kTag)> narrow;
  const auto steps = [&](Vector values) HWY_ATTR {
    return hn::DemoteTo(narrow, hn::Sub(hn::NearestInt(Clamped(values, grid)), origin));
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    hn::StoreU(steps(hn::LoadU(kTag, x + i)), narrow, result + i);
  if (i < count)
    hn::StoreN(steps(hn::LoadN(kTag, x + i, count - i)), narrow, result + i, count - i);
}

Extremes FindExtremes(const float* x, int64_t count) {
  Vector least = hn::Zero(kTag);
  Vector most = least;
  const auto take = [&](Vector values) HWY_ATTR {
    least = hn::Min(values, least);
    most = hn::Max(values, most);
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) take(hn::LoadU(kTag, x + i));
  take(hn::LoadN(kTag, x + i, count - i));
  return {hn::ReduceMin(kTag, least), hn::ReduceMax(kTag, most)};
}

[[maybe_unused]] constexpr CodeLoops kLoops = {SnapAll, CountSteps<int16_t>, CountSteps<uint8_t>,
                                               FindExtremes};

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

CodeLoops CodeLoopsFor(VectorWidth width) { return NETPARITY_FOR_WIDTH(width, kLoops); }

}  // namespace netparity::simd
#endif
