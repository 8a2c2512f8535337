#include "kernels/simd/layers/depthwise.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "kernels/memory.h"
#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/layers/depthwise.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// The usual widths of images are multiples of it.
constexpr int64_t kRun = 7;

// The columns of x that a whole run reads.
constexpr int64_t Reach(int64_t taps, int64_t stride) { return ((kRun - 1) * stride) + taps; }

// AVX-512 has the registers for two lines of the result, whose windows share lines of x.
constexpr int64_t kMostLines = kLanes == 16 ? 2 : 1;

// Some pixels in one line of the result, or in two.
struct Run {
  // Where the first window's first line would start in x, and which of the lines from there on are
  // no padding.
  const float* x;
  int64_t first_line;
  int64_t end_line;
  // Where the first window starts, which may be in the padding.
  int64_t column;
  const float* weights;
  const float* bias;
  float* result;
  int64_t pixels;
};

template <int64_t kFloats>
HWY_INLINE void Prefetch(const float* values) {
  constexpr int64_t kCacheLine = 16;
  HWY_UNROLL(14)
  for (int64_t i = 0; i < kFloats; i += kCacheLine)
    __builtin_prefetch(values + i, /*rw=*/0, /*locality=*/2);
}

// Unless `kIsRagged`, the run is whole and has at most half a window of padding at either end.
template <int64_t kTaps, int64_t kStride, int64_t kLines, bool kIsRagged>
class RunSums {
 public:
  HWY_INLINE RunSums(const ConvProblem& p, const Run& run, int64_t channel)
      : channels_(p.in_channels), first_column_(-run.column), end_column_(p.in_width - run.column) {
    const Vector bias = run.bias == nullptr ? hn::Zero(kTag) : hn::LoadU(kTag, run.bias + channel);
    HWY_UNROLL(14)
    for (Vector& sum : sums_) sum = bias;
  }

  // Adds one line of x to lines [kFirst, kEnd) of the run. The weights are those for line kFirst.
  template <int64_t kFirst, int64_t kEnd>
  HWY_INLINE void Add(const float* x, const float* weights) {
    Vectors<kLines * kTaps> taps;
    HWY_UNROLL(14)
    for (int64_t i = kFirst * kTaps; i < kEnd * kTaps; ++i) {
      const int64_t tap = (i % kTaps) - (((i / kTaps) - kFirst) * kStride * kTaps);
      taps[i] = hn::LoadU(kTag, weights + (tap * channels_));
    }
    HWY_UNROLL(19)
    for (int64_t column = 0; column < kReach; ++column, x += channels_) {
      if ((kIsRagged || column < kTaps / 2) && column < first_column_) continue;
      if ((kIsRagged || column >= kReach - (kTaps / 2)) && column >= end_column_) continue;
      const Vector value = hn::LoadU(kTag, x);
      HWY_UNROLL(14)
      for (int64_t i = kFirst * kRun; i < kEnd * kRun; ++i) {
        const int64_t k = column - (i % kRun * kStride);
        if (0 <= k && k < kTaps)
          sums_[i] = hn::MulAdd(value, taps[(i / kRun * kTaps) + k], sums_[i]);
      }
    }
  }

  HWY_INLINE void Store(Vector low, Vector high, int64_t pixels, int64_t line_stride, float* to) {
    HWY_UNROLL(2)
    for (int64_t line = 0; line < kLines; ++line, to += line_stride) {
      float* pixel = to;
      HWY_UNROLL(7)
      for (int64_t i = 0; i < kRun; ++i, pixel += channels_) {
        if (kIsRagged && i >= pixels) break;
        // The bounds come first, since x86 gives the second operand if either is NaN.
        hn::StoreU(hn::Min(high, hn::Max(low, sums_[(line * kRun) + i])), kTag, pixel);
      }
    }
  }

 private:
  static constexpr int64_t kReach = Reach(kTaps, kStride);

  Vectors<kLines * kRun> sums_;
  int64_t channels_;
  int64_t first_column_;
  int64_t end_column_;
};

template <int64_t kTaps, int64_t kStride, int64_t kLines, bool kIsRagged>
HWY_NOINLINE void ComputeRun(const ConvProblem p, const Run run, bool is_cached) {
  const int64_t channels = p.in_channels;
  const int64_t line_stride = p.in_width * channels;
  const int64_t tap_line = kTaps * channels;
  // The run jumps from pixel to pixel, which the processor cannot foresee. So each turn fetches a
  // part of what the next run reads first, and of what it writes.
  const int64_t fresh_line = std::max(run.end_line - (kLines * p.stride_down), run.first_line);
  const float* ahead = run.x + ((run.column + Reach(kTaps, kStride)) * channels);
  for (int64_t next = 0; next < channels; next += kLanes) {
    for (int64_t line = fresh_line; !is_cached && line < run.end_line; ++line)
      Prefetch<kRun * kStride * kLanes>(ahead + (line * line_stride) + (next * kRun * kStride));
    for (int64_t line = 0; !is_cached && line < kLines; ++line)
      Prefetch<kRun * kLanes>(run.result + (line * p.out_width * channels) +
                              ((channels + next) * kRun));
    // A last vector that would not be full does some channels again.
    const int64_t channel = std::min(next, channels - kLanes);
    RunSums<kTaps, kStride, kLines, kIsRagged> sums(p, run, channel);
    int64_t line = run.first_line;
    const float* x = run.x + (line * line_stride) + (run.column * channels) + channel;
    const float* weights = run.weights + (line * tap_line) + channel;
    const auto add_until = [&]<int64_t kFirst, int64_t kEnd>(int64_t end) HWY_ATTR {
      for (; line < std::min(end, run.end_line); ++line, x += line_stride, weights += tap_line)
        sums.template Add<kFirst, kEnd>(x, weights - (kFirst * kStride * tap_line));
    };
    if constexpr (kLines == 1) {
      add_until.template operator()<0, 1>(p.kernel_height);
    } else {
      add_until.template operator()<0, 1>(kStride);
      add_until.template operator()<0, 2>(kTaps);
      add_until.template operator()<1, 2>(kTaps + kStride);
    }
    sums.Store(Splat(p.activation.low), Splat(p.activation.high), run.pixels,
               p.out_width * channels, run.result + channel);
  }
}

// Two lines need a square window, and the same strides both ways.
template <int64_t kTaps, int64_t kStride, int64_t kLines>
void ComputeLinesAt(const ConvProblem& p, const ConvData& data, const float* weights, int64_t line,
                    bool is_cached) {
  const int64_t channels = p.in_channels;
  const int64_t top = (line % p.out_height * p.stride_down) - p.pad_top;
  Run run = {.x = data.x + (((line / p.out_height * p.in_height) + top) * p.in_width * channels),
             .first_line = std::max<int64_t>(-top, 0),
             .end_line = std::min(p.kernel_height + ((kLines - 1) * kStride), p.in_height - top),
             .weights = weights,
             .bias = data.bias};
  for (int64_t done = 0; done < p.out_width; done += kRun) {
    // A last run that would not be whole does some pixels again.
    const int64_t pixel = std::max<int64_t>(std::min(done, p.out_width - kRun), 0);
    run.column = (pixel * kStride) - p.pad_left;
    run.result = data.result + (((line * p.out_width) + pixel) * channels);
    run.pixels = std::min(kRun, p.out_width);
    if (run.pixels < kRun || run.column < -(kTaps / 2) ||
        run.column + Reach(kTaps, kStride) > p.in_width + (kTaps / 2)) {
      ComputeRun<kTaps, kStride, kLines, true>(p, run, is_cached);
    } else {
      ComputeRun<kTaps, kStride, kLines, false>(p, run, is_cached);
    }
  }
  const int64_t line_floats = p.out_width * channels;
  p.activation.loop.InPlace(data.result + (line * line_floats), kLines * line_floats);
}

template <int64_t kTaps, int64_t kStride>
void ComputeLines(const ConvProblem& p, const ConvData& data, const float* weights, int64_t line,
                  int64_t end, bool is_cached) {
  const bool is_square = p.kernel_height == kTaps && p.stride_down == kStride;
  while (line < end) {
    if (is_square && line + kMostLines <= end &&
        (line % p.out_height) + kMostLines <= p.out_height) {
      ComputeLinesAt<kTaps, kStride, kMostLines>(p, data, weights, line, is_cached);
      line += kMostLines;
    } else {
      ComputeLinesAt<kTaps, kStride, 1>(p, data, weights, line++, is_cached);
    }
  }
}

[[maybe_unused]] auto Find(const ConvProblem& p) {
  static constexpr std::array kLines = {ComputeLines<3, 1>, ComputeLines<3, 2>, ComputeLines<5, 1>,
                                        ComputeLines<5, 2>, ComputeLines<7, 1>, ComputeLines<7, 2>};
  return kLines.at(p.kernel_width - 3 + p.stride_across - 1);
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

namespace {

constexpr int64_t kWidestVector = 16;

// Gives [tap][channel].
Tensor Pack(const ConvProblem& p, const ConvWeights& weights) {
  Tensor packed = AllocateBuffer({DType::kF32, {p.taps(), p.in_channels}});
  const std::span to = packed.mutable_values<float>();
  for (int64_t i = 0; i < packed.size(); ++i)
    to[i] = weights.data[(i % p.in_channels * weights.out_stride) + (i / p.in_channels)];
  return packed;
}

class DepthwiseConv final : public LineConvolution {
 public:
  DepthwiseConv(const ConvProblem& problem, const Packer& weights, VectorWidth width)
      : p_(problem),
        compute_lines_(NETPARITY_FOR_WIDTH(width, Find)(problem)),
        weights_(weights("taps", std::bind_front(Pack, problem))),
        threads_(omp_get_max_threads()) {}

  size_t scratch_bytes() const override { return 0; }

  void Run(const ConvData& data, void* /*scratch*/) const override {
    constexpr int64_t kCachedFloats = 1 << 18;
    const bool is_cached = p_.batch * p_.in_height * p_.in_width * p_.in_channels <= kCachedFloats;
#pragma omp parallel num_threads(threads_) default(none) shared(data, is_cached)
    {
      const auto cut = [&](int64_t at) {
        return p_.batch * p_.out_height * at / omp_get_num_threads();
      };
      compute_lines_(p_, data, weights_.values<float>().data(), cut(omp_get_thread_num()),
                     cut(omp_get_thread_num() + 1), is_cached);
    }
  }

  void RunLines(const ConvData& data, int64_t first, int64_t end,
                void* /*scratch*/) const override {
    compute_lines_(p_, data, weights_.values<float>().data(), first, end, /*is_cached=*/true);
  }

 private:
  ConvProblem p_;
  decltype(N_SSE2::Find({})) compute_lines_;
  Tensor weights_;
  int threads_;
};

}  // namespace

bool SuitsDepthwise(const ConvProblem& p) {
  return p.is_plain() && p.in_channels >= kWidestVector && p.stride_across <= 2 &&
         (p.kernel_width == 3 || p.kernel_width == 5 || p.kernel_width == 7);
}

std::unique_ptr<LineConvolution> MakeDepthwise(const ConvProblem& problem, const Packer& weights,
                                               VectorWidth width) {
  return std::make_unique<DepthwiseConv>(problem, weights, width);
}

}  // namespace netparity::simd
#endif
