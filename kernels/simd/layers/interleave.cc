#include "kernels/simd/layers/interleave.h"

#include <array>
#include <cstdint>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/layers/interleave.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

template <int64_t kPlanes, int64_t kChannels = kPlanes>
void InterleavePlanes(const float* first_plane, int64_t plane_stride, int64_t count,
                      float* pixels) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes, pixels += kLanes * kChannels) {
    const auto plane = [&](int64_t c) HWY_ATTR {
      return c < kPlanes ? hn::LoadU(kTag, first_plane + (c * plane_stride) + i) : hn::Zero(kTag);
    };
    if constexpr (kChannels == 1) hn::StoreU(plane(0), kTag, pixels);
    if constexpr (kChannels == 2) hn::StoreInterleaved2(plane(0), plane(1), kTag, pixels);
    if constexpr (kChannels == 3) hn::StoreInterleaved3(plane(0), plane(1), plane(2), kTag, pixels);
    if constexpr (kChannels == 4)
      hn::StoreInterleaved4(plane(0), plane(1), plane(2), plane(3), kTag, pixels);
  }
  for (; i < count; ++i) {
    for (int64_t c = 0; c < kChannels; ++c)
      *pixels++ = c < kPlanes ? first_plane[(c * plane_stride) + i] : 0;
  }
}

[[maybe_unused]] Interleave Find(int64_t planes, bool in_pairs) {
  const std::array<Interleave, kMostPlanes> all = {
      in_pairs ? InterleavePlanes<1, 2> : InterleavePlanes<1>, InterleavePlanes<2>,
      in_pairs ? InterleavePlanes<3, 4> : InterleavePlanes<3>, InterleavePlanes<4>};
  return all.at(planes - 1);
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

Interleave InterleaveFor(int64_t planes, bool in_pairs, VectorWidth width) {
  return NETPARITY_FOR_WIDTH(width, Find)(planes, in_pairs);
}

}  // namespace netparity::simd
#endif
