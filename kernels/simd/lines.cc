#include "kernels/simd/lines.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/lines.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

void Standardize(const float* x, int64_t length, Standardization by, const float* scales,
                 const float* shifts, float* result) {
  StoreEach(0, length, result, [&](int64_t i, const auto& load) HWY_ATTR {
    const Vector centred = hn::Sub(load(x + i), Splat(by.centre));
    return hn::MulAdd(hn::MulAdd(centred, Splat(by.factor), Splat(by.constant)), load(scales + i),
                      load(shifts + i));
  });
}

void Normalize(const float* x, int64_t length, float epsilon, const float* scales, float* result) {
  LongSum sum;
  for (int64_t i = 0; i < length; i += kLanes) {
    const Vector value =
        i + kLanes <= length ? hn::LoadU(kTag, x + i) : hn::LoadN(kTag, x + i, length - i);
    sum.Add(hn::Mul(value, value));
  }
  const double mean = hn::ReduceSum(kTag, sum.Rounded()) / static_cast<double>(length);
  const Vector factor = Splat(1 / std::sqrt(mean + epsilon));
  StoreEach(0, length, result, [&](int64_t i, const auto& load) HWY_ATTR {
    return hn::Mul(hn::Mul(load(x + i), factor), load(scales + i));
  });
}

void Rotate(const float* x, int64_t half, const float* cosines, const float* sines,
            int64_t table_offset, float* result) {
  StoreEach(0, half, result, [&](int64_t i, const auto& load) HWY_ATTR {
    return hn::NegMulAdd(load(x + half + i), load(sines + i),
                         hn::Mul(load(x + i), load(cosines + i)));
  });
  StoreEach(0, half, result + half, [&](int64_t i, const auto& load) HWY_ATTR {
    return hn::MulAdd(load(x + i), load(sines + table_offset + i),
                      hn::Mul(load(x + half + i), load(cosines + table_offset + i)));
  });
}

// Lanes past the count hold what a softmax gives no weight.
HWY_INLINE Vector LoadScores(const float* from, int64_t count) {
  return count >= kLanes ? hn::LoadU(kTag, from) : hn::LoadNOr(Splat(-INFINITY), kTag, from, count);
}

HWY_INLINE void StoreSome(Vector values, float* to, int64_t count) {
  if (count >= kLanes) {
    hn::StoreU(values, kTag, to);
  } else {
    hn::StoreN(values, kTag, to, count);
  }
}

// The softmax of the vectors at 0, stride... up to `end`, of which lanes_at(offset) lanes count.
// Each lane is a line of its own, unless `kIsOneLine`.
template <bool kIsOneLine, typename LanesAt>
HWY_INLINE void Softmax(const float* x, int64_t end, int64_t stride, const LanesAt& lanes_at,
                        bool is_log, float* result) {
  // It may pass over NaN, which then spreads through the sum.
  Vector largest = Splat(-INFINITY);
  for (int64_t at = 0; at < end; at += stride)
    largest = hn::Max(largest, LoadScores(x + at, lanes_at(at)));
  if constexpr (kIsOneLine) largest = hn::MaxOfLanes(kTag, largest);

  LongSum sum;
  for (int64_t at = 0; at < end; at += stride) {
    const Vector gap = hn::Sub(LoadScores(x + at, lanes_at(at)), largest);
    const Vector weight = FlushedExpOfNegative(gap);
    sum.Add(weight);
    StoreSome(is_log ? gap : weight, result + at, lanes_at(at));
  }
  const Vector total = kIsOneLine ? hn::SumOfLanes(kTag, sum.Rounded()) : sum.Rounded();

  // Highway's logarithm loses NaN.
  const Vector factor = is_log ? Splat(1) : hn::Div(Splat(1), total);
  const Vector shift =
      is_log ? hn::IfThenElse(hn::IsNaN(total), total, hn::Log(kTag, total)) : Splat(0);
  for (int64_t at = 0; at < end; at += stride)
    StoreSome(hn::MulSub(LoadScores(result + at, lanes_at(at)), factor, shift), result + at,
              lanes_at(at));
}

void SoftmaxOfColumns(const float* x, int64_t columns, int64_t length, int64_t stride, bool is_log,
                      float* result) {
  for (int64_t first = 0; first < columns; first += kLanes) {
    Softmax</*kIsOneLine=*/false>(
        x + first, length * stride, stride, [&](int64_t /*at*/) { return columns - first; }, is_log,
        result + first);
  }
}

// Short rows would leave most lanes empty, so a block of them is turned into columns.
constexpr int64_t kLongestShortRow = 16;

void SoftmaxOfShortRows(const float* x, int64_t rows, int64_t length, bool is_log, float* result) {
  constexpr int64_t kBlock = 64;
  HWY_ALIGN std::array<float, kBlock * kLongestShortRow> turned;
  for (int64_t first = 0; first < rows; first += kBlock) {
    const int64_t count = std::min(kBlock, rows - first);
    for (int64_t i = 0; i < length; ++i) {
      for (int64_t row = 0; row < count; ++row)
        turned[(i * kBlock) + row] = x[((first + row) * length) + i];
    }
    SoftmaxOfColumns(turned.data(), count, length, kBlock, is_log, turned.data());
    for (int64_t i = 0; i < length; ++i) {
      for (int64_t row = 0; row < count; ++row)
        result[((first + row) * length) + i] = turned[(i * kBlock) + row];
    }
  }
}

void SoftmaxOfRows(const float* x, int64_t rows, int64_t length, bool is_log, float* result) {
  if (length <= kLongestShortRow) {
    SoftmaxOfShortRows(x, rows, length, is_log, result);
    return;
  }
  for (int64_t start = 0; start < rows * length; start += length) {
    Softmax</*kIsOneLine=*/true>(
        x + start, length, kLanes, [&](int64_t at) { return length - at; }, is_log, result + start);
  }
}

[[maybe_unused]] constexpr LineKernels kKernels = {Standardize, Normalize, Rotate, SoftmaxOfRows,
                                                   SoftmaxOfColumns};

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

const LineKernels& LineKernelsFor(VectorWidth width) {
  return NETPARITY_FOR_WIDTH(width, kKernels);
}

}  // namespace netparity::simd
#endif
