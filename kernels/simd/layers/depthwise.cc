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

// Some pixels in one line of the result.
struct Run {
  // Of the first line that is no padding: where it starts in x, and its weights.
  const float* x;
  const float* weights;
  int64_t lines;
  // Where the first window starts, which may be in the padding.
  int64_t column;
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

template <int64_t kTaps, int64_t kStride, bool kAtEdge>
HWY_NOINLINE void ComputeRun(const ConvProblem& p, const Run run) {
  constexpr int64_t kReach = Reach(kTaps, kStride);
  const int64_t channels = p.in_channels;
  const int64_t line_stride = p.in_width * channels;
  const int64_t first_column = -run.column;
  const int64_t end_column = p.in_width - run.column;
  const float low = p.activation.low;
  const float high = p.activation.high;
  // The run jumps from pixel to pixel, which the processor cannot foresee. So each turn fetches a
  // part of what the next run reads first, and of what it writes.
  constexpr int64_t kCachedFloats = 1 << 18;
  const bool is_cached = p.batch * p.in_height * line_stride <= kCachedFloats;
  const int64_t fresh_lines = is_cached ? 0 : std::min(run.lines, p.stride_down);
  const float* ahead = run.x + ((run.lines - fresh_lines) * line_stride) +
                       (std::max<int64_t>(run.column + kReach, 0) * channels);
  for (int64_t next = 0; next < channels; next += kLanes) {
    for (int64_t line = 0; line < fresh_lines; ++line)
      Prefetch<kRun * kStride * kLanes>(ahead + (line * line_stride) + (next * kRun * kStride));
    if (!is_cached) Prefetch<kRun * kLanes>(run.result + ((channels + next) * kRun));
    // A last vector that would not be full does some channels again.
    const int64_t channel = std::min(next, channels - kLanes);
    Vectors<kRun> sums;
    HWY_UNROLL(7)
    for (Vector& sum : sums)
      sum = run.bias == nullptr ? hn::Zero(kTag) : hn::LoadU(kTag, run.bias + channel);
    const float* weights = run.weights + channel;
    for (int64_t line = 0; line < run.lines; ++line) {
      Vectors<kTaps> taps;
      HWY_UNROLL(7)
      for (int64_t k = 0; k < kTaps; ++k, weights += channels) taps[k] = hn::LoadU(kTag, weights);
      int64_t at = (line * line_stride) + (run.column * channels) + channel;
      HWY_UNROLL(19)
      for (int64_t column = 0; column < kReach; ++column, at += channels) {
        if (kAtEdge && (column < first_column || column >= end_column)) continue;
        const Vector value = hn::LoadU(kTag, run.x + at);
        HWY_UNROLL(7)
        for (int64_t i = 0; i < kRun; ++i) {
          const int64_t k = column - (i * kStride);
          if (0 <= k && k < kTaps) sums[i] = hn::MulAdd(value, taps[k], sums[i]);
        }
      }
    }
    HWY_UNROLL(7)
    for (int64_t i = 0; i < kRun; ++i) {
      if (kAtEdge && i >= run.pixels) break;
      // The bounds come first, since x86 gives the second operand if either is NaN.
      hn::StoreU(hn::Min(Splat(high), hn::Max(Splat(low), sums[i])), kTag,
                 run.result + (i * channels) + channel);
    }
  }
}

// Lines count through the whole batch.
template <int64_t kTaps, int64_t kStride>
void ComputeLine(const ConvProblem& p, const ConvData& data, const float* weights, int64_t line) {
  const int64_t channels = p.in_channels;
  const int64_t top = (line % p.out_height * p.stride_down) - p.pad_top;
  const int64_t first = std::clamp<int64_t>(top, 0, p.in_height);
  Run run = {
      .x = data.x + (((line / p.out_height * p.in_height) + first) * p.in_width * channels),
      .weights = weights + (std::clamp<int64_t>(-top, 0, p.kernel_height) * kTaps * channels),
      .lines = std::max<int64_t>(std::min(top + p.kernel_height, p.in_height) - first, 0),
      .bias = data.bias};
  for (int64_t pixel = 0; pixel < p.out_width; pixel += kRun) {
    run.column = (pixel * kStride) - p.pad_left;
    run.result = data.result + (((line * p.out_width) + pixel) * channels);
    run.pixels = std::min(kRun, p.out_width - pixel);
    if (run.pixels < kRun || run.column < 0 || run.column + Reach(kTaps, kStride) > p.in_width) {
      ComputeRun<kTaps, kStride, true>(p, run);
    } else {
      ComputeRun<kTaps, kStride, false>(p, run);
    }
    if (p.activation.loop != nullptr)
      p.activation.loop(run.result, run.result, run.result, run.pixels * channels);
  }
}

[[maybe_unused]] auto Find(const ConvProblem& p) {
  static constexpr std::array kLines = {ComputeLine<3, 1>, ComputeLine<3, 2>, ComputeLine<5, 1>,
                                        ComputeLine<5, 2>, ComputeLine<7, 1>, ComputeLine<7, 2>};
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

class DepthwiseConv final : public Convolution {
 public:
  DepthwiseConv(const ConvProblem& problem, const Packer& weights, VectorWidth width)
      : p_(problem),
        compute_line_(NETPARITY_FOR_WIDTH(width, Find)(problem)),
        weights_(weights("taps", std::bind_front(Pack, problem))),
        threads_(omp_get_max_threads()) {}

  size_t scratch_bytes() const override { return 0; }

  void Run(const ConvData& data, void* /*scratch*/) const override {
    const float* weights = weights_.values<float>().data();
#pragma omp parallel for num_threads(threads_) schedule(static) default(none) shared(data, weights)
    for (int64_t line = 0; line < p_.batch * p_.out_height; ++line)
      compute_line_(p_, data, weights, line);
  }

 private:
  ConvProblem p_;
  decltype(N_SSE2::Find({})) compute_line_;
  Tensor weights_;
  int threads_;
};

}  // namespace

bool SuitsDepthwise(const ConvProblem& p) {
  return p.in_channels >= kWidestVector && p.stride_across <= 2 &&
         (p.kernel_width == 3 || p.kernel_width == 5 || p.kernel_width == 7);
}

std::unique_ptr<Convolution> MakeDepthwise(const ConvProblem& problem, const Packer& weights,
                                           VectorWidth width) {
  return std::make_unique<DepthwiseConv>(problem, weights, width);
}

}  // namespace netparity::simd
#endif
