#include "kernels/simd/channelwise.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/channelwise.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<double> kWideTag;
constexpr hn::Rebind<float, decltype(kWideTag)> kHalfTag;
using Wide = hn::Vec<decltype(kWideTag)>;
constexpr int64_t kWideLanes = hn::MaxLanes(kWideTag);
constexpr int64_t kUnroll = 4;
constexpr int64_t kStrip = kUnroll * kWideLanes;

// Sums `count` strips that lie `stride` apart, lane by lane.
struct StripSums {
  StripSums(const float* a, const float* b, int64_t count, int64_t stride) {
    for (int64_t j = 0; j < kUnroll; ++j) sums[j] = products[j] = hn::Zero(kWideTag);
    if (a == b) {
      Add<true>(a, b, count, stride);
    } else {
      Add<false>(a, b, count, stride);
    }
  }

  template <bool kSquares>
  HWY_INLINE void Add(const float* a, const float* b, int64_t count, int64_t stride) {
    for (int64_t at = 0; at < count * stride; at += stride) {
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kUnroll; ++j) {
        const Wide x = hn::PromoteTo(kWideTag, hn::LoadU(kHalfTag, a + at + (j * kWideLanes)));
        sums[j] = hn::Add(sums[j], x);
        products[j] = hn::MulAdd(
            x,
            kSquares ? x : hn::PromoteTo(kWideTag, hn::LoadU(kHalfTag, b + at + (j * kWideLanes))),
            products[j]);
      }
    }
  }

  std::array<Wide, kUnroll> sums;
  std::array<Wide, kUnroll> products;
};

void SumPlanes(const ChannelRegion& r, const float* a, const float* b, double* sums,
               double* products) {
  for (int64_t outer = r.outer_begin; outer < r.outer_end; ++outer) {
    for (int64_t c = r.channel_begin; c < r.channel_end; ++c) {
      const int64_t start = ((outer * r.channels) + c) * r.inner;
      const StripSums plane(a + start, b + start, r.inner / kStrip, kStrip);
      const auto total = [](const std::array<Wide, kUnroll>& v) {
        return hn::ReduceSum(kWideTag, hn::Add(hn::Add(v[0], v[1]), hn::Add(v[2], v[3])));
      };
      double sum = total(plane.sums);
      double product = total(plane.products);
      for (int64_t i = start + (r.inner / kStrip * kStrip); i < start + r.inner; ++i) {
        sum += a[i];
        product += double{a[i]} * b[i];
      }
      sums[c] += sum;
      products[c] += product;
    }
  }
}

void SumRows(const ChannelRegion& r, const float* a, const float* b, double* sums,
             double* products) {
  // Few enough for the processor to fetch each row ahead, and for rows a page apart to stay in the
  // cache.
  constexpr int64_t kRows = 8;
  for (int64_t row = r.outer_begin; row < r.outer_end; row += kRows) {
    const int64_t rows = std::min(kRows, r.outer_end - row);
    int64_t c = r.channel_begin;
    for (; c + kStrip <= r.channel_end; c += kStrip) {
      const StripSums strip(a + (row * r.channels) + c, b + (row * r.channels) + c, rows,
                            r.channels);
      for (int64_t j = 0, at = c; j < kUnroll; ++j, at += kWideLanes) {
        hn::StoreU(hn::Add(hn::LoadU(kWideTag, sums + at), strip.sums[j]), kWideTag, sums + at);
        hn::StoreU(hn::Add(hn::LoadU(kWideTag, products + at), strip.products[j]), kWideTag,
                   products + at);
      }
    }
    for (int64_t start = row * r.channels; start < (row + rows) * r.channels; start += r.channels) {
      for (int64_t rest = c; rest < r.channel_end; ++rest) {
        sums[rest] += a[start + rest];
        products[rest] += double{a[start + rest]} * b[start + rest];
      }
    }
  }
}

void Sum(const ChannelRegion& region, const float* a, const float* b, double* sums,
         double* products) {
  (region.inner == 1 ? SumRows : SumPlanes)(region, a, b, sums, products);
}

// Elements [begin, end) of the memory. The factors are those of channel `c` on, or of that one
// alone.
template <bool kHasB, bool kChannelsVary>
HWY_INLINE void CombineRun(int64_t begin, int64_t end, int64_t c, const float* a, const float* b,
                           const ChannelFactors& f, float* result) {
  const auto step = [&](int64_t i, const auto& load) HWY_ATTR {
    const auto factor = [&](const float* of) HWY_ATTR {
      return kChannelsVary ? load(of + c + i - begin) : hn::Set(kTag, of[c]);
    };
    Vector y = factor(f.constant);
    if constexpr (kHasB) y = hn::MulAdd(load(b + i), factor(f.of_b), y);
    return hn::MulAdd(load(a + i), factor(f.of_a), y);
  };
  int64_t i = begin;
  for (; i + kLanes <= end; i += kLanes)
    hn::StoreU(step(i, [](const float* from) HWY_ATTR { return hn::LoadU(kTag, from); }), kTag,
               result + i);
  if (i < end)
    hn::StoreN(step(i, [&](const float* from) HWY_ATTR { return hn::LoadN(kTag, from, end - i); }),
               kTag, result + i, end - i);
}

template <bool kHasB>
void CombineAll(const ChannelRegion r, const float* a, const float* b, const ChannelFactors f,
                float* result) {
  for (int64_t outer = r.outer_begin; outer < r.outer_end; ++outer) {
    const int64_t first = outer * r.channels;
    if (r.inner == 1) {
      CombineRun<kHasB, true>(first + r.channel_begin, first + r.channel_end, r.channel_begin, a, b,
                              f, result);
      continue;
    }
    for (int64_t c = r.channel_begin; c < r.channel_end; ++c)
      CombineRun<kHasB, false>((first + c) * r.inner, (first + c + 1) * r.inner, c, a, b, f,
                               result);
  }
}

void Combine(const ChannelRegion& region, const float* a, const float* b,
             const ChannelFactors& factors, float* result) {
  (b == nullptr ? CombineAll<false> : CombineAll<true>)(region, a, b, factors, result);
}

[[maybe_unused]] constexpr ChannelKernels kKernels = {Sum, Combine};

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

const ChannelKernels& ChannelKernelsFor(VectorWidth width) {
  return NETPARITY_FOR_WIDTH(width, kKernels);
}

}  // namespace netparity::simd
#endif
