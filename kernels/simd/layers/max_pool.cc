#include "kernels/simd/layers/max_pool.h"

#include <omp.h>

#include <algorithm>
#include <cstdint>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/layers/max_pool.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// Of a window that lies within the image. With its size known, the loops go.
template <int64_t kSide>
HWY_INLINE void PoolPixel(const float* x, int64_t height, int64_t width, int64_t line_stride,
                          int64_t channels, float* result) {
  if constexpr (kSide > 0) height = width = kSide;
  StoreEach(0, channels, result, [&](int64_t channel, const auto& load) HWY_ATTR {
    Vector largest = Splat(-INFINITY);
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = 0; j < width; ++j)
        largest = hn::Max(largest, load(x + (i * line_stride) + (j * channels) + channel));
    }
    return largest;
  });
}

[[maybe_unused]] void PoolLine(const ConvProblem& p, const float* x, int64_t line, float* result) {
  const int64_t channels = p.in_channels;
  const int64_t line_stride = p.in_width * channels;
  const int64_t top = (line % p.out_height * p.stride_down) - p.pad_top;
  const int64_t first = std::max<int64_t>(top, 0);
  const int64_t height = std::min(top + p.kernel_height, p.in_height) - first;
  x += ((line / p.out_height * p.in_height) + first) * line_stride;
  result += line * p.out_width * channels;
  for (int64_t pixel = 0; pixel < p.out_width; ++pixel, result += channels) {
    const int64_t left = (pixel * p.stride_across) - p.pad_left;
    const int64_t column = std::max<int64_t>(left, 0);
    const int64_t width = std::min(left + p.kernel_width, p.in_width) - column;
    const float* window = x + (column * channels);
    if (height == 3 && width == 3) {
      PoolPixel<3>(window, height, width, line_stride, channels, result);
    } else if (height == 2 && width == 2) {
      PoolPixel<2>(window, height, width, line_stride, channels, result);
    } else {
      PoolPixel<0>(window, height, width, line_stride, channels, result);
    }
  }
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

namespace {

class MaxPool final : public LineConvolution {
 public:
  MaxPool(const ConvProblem& problem, VectorWidth width)
      : p_(problem),
        pool_line_(NETPARITY_FOR_WIDTH(width, PoolLine)),
        threads_(omp_get_max_threads()) {}

  size_t scratch_bytes() const override { return 0; }

  void Run(const ConvData& data, void* /*scratch*/) const override {
#pragma omp parallel for num_threads(threads_) schedule(static) default(none) shared(data)
    for (int64_t line = 0; line < p_.batch * p_.out_height; ++line)
      pool_line_(p_, data.x, line, data.result);
  }

  void RunLines(const ConvData& data, int64_t first, int64_t end,
                void* /*scratch*/) const override {
    for (int64_t line = first; line < end; ++line) pool_line_(p_, data.x, line, data.result);
  }

 private:
  ConvProblem p_;
  decltype(&N_SSE2::PoolLine) pool_line_;
  int threads_;
};

}  // namespace

std::unique_ptr<LineConvolution> MakeMaxPool(const ConvProblem& problem, VectorWidth width) {
  return std::make_unique<MaxPool>(problem, width);
}

}  // namespace netparity::simd
#endif
