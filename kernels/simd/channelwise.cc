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

HWY_INLINE Wide LoadWide(const float* from) {
  return hn::PromoteTo(kWideTag, hn::LoadU(kHalfTag, from));
}

// Sums `count` strips of kVectors that lie `stride` apart, lane by lane.
template <int64_t kVectors>
struct StripSums {
  using Strip = std::array<Wide, kVectors>;

  HWY_INLINE StripSums(const float* x, const float* other, const Strip& pivots, int64_t count,
                       int64_t stride) {
    for (int64_t j = 0; j < kVectors; ++j) sums[j] = products[j] = hn::Zero(kWideTag);
    if (x == other) {
      Add<true>(x, other, pivots, count, stride);
    } else {
      Add<false>(x, other, pivots, count, stride);
    }
  }

  template <bool kSquares>
  HWY_INLINE void Add(const float* x, const float* other, const Strip& pivots, int64_t count,
                      int64_t stride) {
    for (int64_t at = 0; at < count * stride; at += stride) {
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kVectors; ++j) {
        const Wide value = LoadWide(x + at + (j * kWideLanes));
        const Wide factor = kSquares ? value : LoadWide(other + at + (j * kWideLanes));
        sums[j] = hn::Add(sums[j], factor);
        products[j] = hn::MulAdd(factor, hn::Sub(value, pivots[j]), products[j]);
      }
    }
  }

  Strip sums;
  Strip products;
};

void SumPlanes(const ChannelRegion& r, const float* x, const float* other, const ChannelSums& to) {
  for (int64_t outer = r.outer_begin; outer < r.outer_end; ++outer) {
    for (int64_t c = r.channel_begin; c < r.channel_end; ++c) {
      const int64_t start = ((outer * r.channels) + c) * r.inner;
      const double pivot = to.pivots[c];
      const Wide wide = hn::Set(kWideTag, pivot);
      const StripSums<kUnroll> plane(x + start, other + start, {wide, wide, wide, wide},
                                     r.inner / kStrip, kStrip);
      const auto total = [](const std::array<Wide, kUnroll>& v) {
        return hn::ReduceSum(kWideTag, hn::Add(hn::Add(v[0], v[1]), hn::Add(v[2], v[3])));
      };
      double sum = total(plane.sums);
      double product = total(plane.products);
      for (int64_t i = start + (r.inner / kStrip * kStrip); i < start + r.inner; ++i) {
        sum += other[i];
        product += other[i] * (x[i] - pivot);
      }
      to.sums[c] += sum;
      to.products[c] += product;
    }
  }
}

// As many whole strips of a few rows as there are from channel `c` on. Gives the channel after
// them.
template <int64_t kVectors>
HWY_INLINE int64_t SumStrips(const ChannelRegion& r, int64_t c, int64_t rows, const float* x,
                             const float* other, const ChannelSums& to) {
  for (; c + (kVectors * kWideLanes) <= r.channel_end; c += kVectors * kWideLanes) {
    std::array<Wide, kVectors> pivots;
    for (int64_t j = 0; j < kVectors; ++j) pivots[j] = LoadWide(to.pivots + c + (j * kWideLanes));
    const StripSums<kVectors> strip(x + c, other + c, pivots, rows, r.channels);
    const auto add = [](Wide value, double* sum) HWY_ATTR {
      hn::StoreU(hn::Add(hn::LoadU(kWideTag, sum), value), kWideTag, sum);
    };
    for (int64_t j = 0; j < kVectors; ++j) {
      add(strip.sums[j], to.sums + c + (j * kWideLanes));
      add(strip.products[j], to.products + c + (j * kWideLanes));
    }
  }
  return c;
}

void SumRows(const ChannelRegion& r, const float* x, const float* other, const ChannelSums& to) {
  // Few enough for the processor to fetch each row ahead, and for rows a page apart to stay in the
  // cache.
  constexpr int64_t kRows = 8;
  for (int64_t row = r.outer_begin; row < r.outer_end; row += kRows) {
    const int64_t rows = std::min(kRows, r.outer_end - row);
    const int64_t first = row * r.channels;
    int64_t c = SumStrips<kUnroll>(r, r.channel_begin, rows, x + first, other + first, to);
    for (c = SumStrips<1>(r, c, rows, x + first, other + first, to); c < r.channel_end; ++c) {
      for (int64_t i = first + c; i < first + (rows * r.channels); i += r.channels) {
        to.sums[c] += other[i];
        to.products[c] += other[i] * (x[i] - double{to.pivots[c]});
      }
    }
  }
}

void Sum(const ChannelRegion& region, const float* x, const float* other, const ChannelSums& to) {
  (region.inner == 1 ? SumRows : SumPlanes)(region, x, other, to);
}

void Total(const ChannelRegion& r, const float* x, double* sums) {
  // So few terms are safe in float32, and as shares of their mean they cannot overflow.
  constexpr int64_t kRows = 16;
  for (int64_t row = r.outer_begin; row < r.outer_end; row += kRows) {
    const float* first = x + (row * r.channels);
    const float* end = x + (std::min(row + kRows, r.outer_end) * r.channels);
    int64_t c = r.channel_begin;
    for (; c + kLanes <= r.channel_end; c += kLanes) {
      Vector sum = hn::Zero(kTag);
      for (const float* at = first + c; at < end; at += r.channels)
        sum = hn::MulAdd(hn::LoadU(kTag, at), Splat(1.0 / kRows), sum);
      const auto add = [](Wide part, double* to) HWY_ATTR {
        hn::StoreU(hn::MulAdd(part, hn::Set(kWideTag, kRows), hn::LoadU(kWideTag, to)), kWideTag,
                   to);
      };
      add(hn::PromoteLowerTo(kWideTag, sum), sums + c);
      add(hn::PromoteUpperTo(kWideTag, sum), sums + c + kWideLanes);
    }
    for (; c < r.channel_end; ++c) {
      for (const float* at = first + c; at < end; at += r.channels) sums[c] += *at;
    }
  }
}

// Each has the terms of those before it.
enum class Form : std::uint8_t { kAffine, kCentred, kWithOther };

// Elements [begin, end) of the memory. The factors are those of channel `c` on, or of that one
// alone.
template <Form kForm, bool kChannelsVary>
HWY_INLINE void CombineRun(int64_t begin, int64_t end, int64_t c, const float* x,
                           const float* other, const ChannelFactors& f, float* result) {
  const auto step = [&](int64_t i, const auto& load) HWY_ATTR {
    const auto factor = [&](const float* of) HWY_ATTR {
      return kChannelsVary ? load(of + c + i - begin) : hn::Set(kTag, of[c]);
    };
    Vector value = load(x + i);
    if constexpr (kForm != Form::kAffine) value = hn::Sub(value, factor(f.centre));
    Vector y = factor(f.constant);
    if constexpr (kForm == Form::kWithOther) y = hn::MulAdd(load(other + i), factor(f.of_other), y);
    return hn::MulAdd(value, factor(f.of_x), y);
  };
  StoreEach(begin, end, result, step);
}

template <Form kForm>
void CombineAll(const ChannelRegion r, const float* x, const float* other, const ChannelFactors f,
                float* result) {
  for (int64_t outer = r.outer_begin; outer < r.outer_end; ++outer) {
    const int64_t first = outer * r.channels;
    if (r.inner == 1) {
      CombineRun<kForm, true>(first + r.channel_begin, first + r.channel_end, r.channel_begin, x,
                              other, f, result);
      continue;
    }
    for (int64_t c = r.channel_begin; c < r.channel_end; ++c)
      CombineRun<kForm, false>((first + c) * r.inner, (first + c + 1) * r.inner, c, x, other, f,
                               result);
  }
}

void Combine(const ChannelRegion& region, const float* x, const float* other,
             const ChannelFactors& factors, float* result) {
  auto* const alone =
      factors.centre == nullptr ? CombineAll<Form::kAffine> : CombineAll<Form::kCentred>;
  (other == nullptr ? alone : CombineAll<Form::kWithOther>)(region, x, other, factors, result);
}

[[maybe_unused]] constexpr ChannelKernels kKernels = {Sum, Total, Combine};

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
