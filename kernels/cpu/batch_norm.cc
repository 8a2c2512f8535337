// Batch norm in whatever layout its input has. oneDNN's wants channels-last, takes two passes for
// its statistics, and sums them in float32.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "kernels/cpu/joins/sketch.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/moments.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/simd/channelwise.h"

namespace netparity::cpu {
namespace {

// Per-channel arrays in the scratch.
struct Channels {
  double* sums;
  double* products;
  float* pivots;
  float* centre;
  float* of_x;
  float* of_other;
  float* constant;
};

// All three operators go: sum two tensors by channel, turn the sums into factors, combine the
// tensors.
struct Recipe {
  // Besides input 0, the one that is as large as the result.
  std::optional<size_t> other;
  // If so, x is centred too.
  bool needs_sums;
  // For channels [begin, end).
  std::function<void(const Buffers& buffers, const Channels& channels, int64_t begin, int64_t end)>
      make_factors;
};

class ChannelKernel {
 public:
  ChannelKernel(const TensorType& type, const Layout& layout, Recipe recipe)
      : recipe_(std::move(recipe)), simd_(&simd::ChannelKernelsFor(SimdWidth())) {
    const int64_t channels = type.shape[1];
    const int64_t inner = layout.Strides(type.shape)[1];
    const int64_t outer = type.element_count() / (channels * inner);
    whole_ = {channels, inner, 0, outer, 0, channels};
    padded_ = static_cast<int64_t>(AlignedSize(channels));
    threads_ = ThreadsFor(type.element_count());
    splits_channels_ = inner > 1 ? channels >= threads_ : channels >= outer;
    // A block of planes that is summed is still in the cache when it is combined.
    constexpr int64_t kCachedElements = 8192;
    block_ = inner > 1
                 ? std::clamp<int64_t>(kCachedElements / (outer * inner), 1,
                                       (channels + threads_ - 1) / threads_)
                 : static_cast<int64_t>(AlignedSize(std::max<int64_t>(channels / threads_, 1)));
  }

  size_t scratch_bytes() const {
    return padded_ * ((5 * sizeof(float)) + (2 * sizeof(double) * threads_));
  }

  void Run(const Buffers& buffers) const {
    if (recipe_.needs_sums) {
      float* pivots = ChannelsOf(buffers, 0).pivots;
      for (int64_t c = 0; c < whole_.channels; ++c)
        pivots[c] = FloatInput(buffers, 0)[c * whole_.inner];
    }
    if (splits_channels_) {
      ParallelForEach(
          (whole_.channels + block_ - 1) / block_, threads_, [&](int64_t item, int /*thread*/) {
            simd::ChannelRegion region = whole_;
            region.channel_begin = item * block_;
            region.channel_end = std::min(region.channel_begin + block_, whole_.channels);
            if (recipe_.needs_sums) Sum(buffers, region, 0);
            recipe_.make_factors(buffers, ChannelsOf(buffers, 0), region.channel_begin,
                                 region.channel_end);
            Combine(buffers, region);
          });
      return;
    }
    const Channels total = ChannelsOf(buffers, 0);
    if (recipe_.needs_sums) {
      ParallelForEach(threads_, threads_,
                      [&](int64_t part, int /*thread*/) { Sum(buffers, Rows(part), part); });
      for (int64_t part = 1; part < threads_; ++part) {
        const Channels other = ChannelsOf(buffers, part);
        for (int64_t c = 0; c < whole_.channels; ++c) {
          total.sums[c] += other.sums[c];
          total.products[c] += other.products[c];
        }
      }
    }
    recipe_.make_factors(buffers, total, 0, whole_.channels);
    ParallelForEach(threads_, threads_,
                    [&](int64_t part, int /*thread*/) { Combine(buffers, Rows(part)); });
  }

 private:
  simd::ChannelRegion Rows(int64_t part) const {
    simd::ChannelRegion region = whole_;
    region.outer_begin = whole_.outer_end * part / threads_;
    region.outer_end = whole_.outer_end * (part + 1) / threads_;
    return region;
  }

  // Each part has sums of its own.
  Channels ChannelsOf(const Buffers& buffers, int64_t part) const {
    auto* factors = static_cast<float*>(buffers.scratch);
    double* sums = reinterpret_cast<double*>(factors + (5 * padded_)) + (2 * part * padded_);
    return {sums,
            sums + padded_,
            factors,
            factors + padded_,
            factors + (2 * padded_),
            factors + (3 * padded_),
            factors + (4 * padded_)};
  }

  void Sum(const Buffers& buffers, const simd::ChannelRegion& region, int64_t part) const {
    const Channels channels = ChannelsOf(buffers, part);
    for (double* sums : {channels.sums, channels.products})
      std::fill(sums + region.channel_begin, sums + region.channel_end, 0);
    simd_->sum(region, FloatInput(buffers, 0), FloatInput(buffers, recipe_.other.value_or(0)),
               {channels.pivots, channels.sums, channels.products});
  }

  void Combine(const Buffers& buffers, const simd::ChannelRegion& region) const {
    const Channels channels = ChannelsOf(buffers, 0);
    simd_->combine(region, FloatInput(buffers, 0),
                   recipe_.other ? FloatInput(buffers, *recipe_.other) : nullptr,
                   {recipe_.needs_sums ? channels.centre : nullptr, channels.of_x,
                    channels.of_other, channels.constant},
                   FloatOutput(buffers));
  }

  Recipe recipe_;
  const simd::ChannelKernels* simd_;
  simd::ChannelRegion whole_;
  int64_t padded_;
  int threads_;
  // Otherwise the threads split the rows, and pool their sums.
  bool splits_channels_;
  int64_t block_;
};

Kernel PrepareByChannel(const Node& node, Operands operands, const Recipe& recipe) {
  const Layout& layout = operands[0].layout;
  const auto shared = std::make_shared<const ChannelKernel>(node.output().type(), layout, recipe);
  Kernel kernel =
      LoopKernel(SimdKernelName("batch_norm"), RowMajorInputs(node), RowMajorOutputs(node),
                 [shared](const Buffers& buffers) { shared->Run(buffers); });
  kernel.input_layouts[0] = kernel.input_layouts[recipe.other.value_or(0)] =
      kernel.output_layouts[0] = layout;
  kernel.scratch_bytes = shared->scratch_bytes();
  kernel.may_overwrite = recipe.other.value_or(0);
  return kernel;
}

double InverseSampleCount(const Node& node) {
  return static_cast<double>(node.output().shape()[1]) /
         static_cast<double>(node.output().type().element_count());
}

// x * a + b, as the reference computes it, so that NaN and infinity come out alike.
void MakeInferenceFactors(float epsilon, const Buffers& buffers, const Channels& to, int64_t begin,
                          int64_t end) {
  const float* scales = FloatInput(buffers, 1);
  const float* shifts = FloatInput(buffers, 2);
  const float* means = FloatInput(buffers, 3);
  const float* variances = FloatInput(buffers, 4);
#pragma omp simd
  for (int64_t c = begin; c < end; ++c) {
    to.of_x[c] = scales[c] / std::sqrt(variances[c] + epsilon);
    to.constant[c] = shifts[c] - (means[c] * to.of_x[c]);
  }
}

// Of a channels-last image, whose lines are its pixels.
LineWork InferenceLines(float epsilon, const TensorType& type) {
  const int64_t channels = type.shape[1];
  const LineWork::Side side = {type.element_count() / channels, channels};
  const auto run = [=, combine = simd::ChannelKernelsFor(SimdWidth()).combine](
                       const Buffers& buffers, int64_t first, int64_t end) {
    auto* room = static_cast<float*>(buffers.scratch);
    MakeInferenceFactors(epsilon, buffers, {.of_x = room, .constant = room + AlignedSize(channels)},
                         0, channels);
    combine({channels, 1, first, end, 0, channels}, FloatInput(buffers, 0), nullptr,
            {nullptr, room, nullptr, room + AlignedSize(channels)}, FloatOutput(buffers));
  };
  return {.in = side,
          .out = side,
          .scratch_bytes = 2 * AlignedSize(channels) * sizeof(float),
          .run = run};
}

void MakeTrainingFactors(float epsilon, double share, const Buffers& buffers, const Channels& to,
                         int64_t begin, int64_t end) {
  for (int64_t c = begin; c < end; ++c) {
    const Moments moments(to.sums[c], to.products[c], to.pivots[c], share);
    FloatOutput(buffers, 1)[c] = static_cast<float>(moments.mean);
    FloatOutput(buffers, 2)[c] = static_cast<float>(moments.variance);
    const simd::Standardization by =
        moments.Standardization(epsilon, FloatInput(buffers, 1)[c], FloatInput(buffers, 2)[c]);
    to.centre[c] = by.centre;
    to.of_x[c] = by.factor;
    to.constant[c] = by.constant;
  }
}

void MakeGradientFactors(float epsilon, double share, const Buffers& buffers, const Channels& to,
                         int64_t begin, int64_t end) {
  const float* scales = FloatInput(buffers, 1);
  const float* means = FloatInput(buffers, 2);
  const float* variances = FloatInput(buffers, 3);
  float* scale_gradients = FloatOutput(buffers, 1);
  float* bias_gradients = FloatOutput(buffers, 2);
#pragma omp simd
  for (int64_t c = begin; c < end; ++c) {
    const float inverse = 1 / std::sqrt(variances[c] + epsilon);
    const double centred = to.products[c] - ((double{means[c]} - to.pivots[c]) * to.sums[c]);
    bias_gradients[c] = static_cast<float>(to.sums[c]);
    scale_gradients[c] = static_cast<float>(centred) * inverse;
    to.centre[c] = means[c];
    to.of_other[c] = scales[c] * inverse;
    to.of_x[c] = -to.of_other[c] * inverse * scale_gradients[c] * static_cast<float>(share);
    to.constant[c] = -to.of_other[c] * bias_gradients[c] * static_cast<float>(share);
  }
}

}  // namespace

Kernel Prepare(const BatchNorm& op, const Node& node, Operands operands) {
  Kernel kernel = PrepareByChannel(
      node, operands,
      {.needs_sums = false, .make_factors = std::bind_front(MakeInferenceFactors, op.epsilon)});
  const std::optional<Tensor>& variance = operands[4].constant;
  kernel.keeps_finite = variance && std::ranges::min(variance->values<float>()) + op.epsilon > 0;
  const TensorType& type = node.output().type();
  if (operands[0].layout.Strides(type.shape)[1] > 1) return kernel;
  return WithSketch(std::move(kernel), {.lines = InferenceLines(op.epsilon, type)});
}

Kernel Prepare(const BatchNormTraining& op, const Node& node, Operands operands) {
  Kernel kernel = PrepareByChannel(
      node, operands,
      {.needs_sums = true,
       .make_factors = std::bind_front(MakeTrainingFactors, op.epsilon, InverseSampleCount(node))});
  kernel.keeps_finite = op.epsilon > 0;
  return kernel;
}

Kernel Prepare(const BatchNormGradient& op, const Node& node, Operands operands) {
  return PrepareByChannel(
      node, operands,
      {.other = 4,
       .needs_sums = true,
       .make_factors = std::bind_front(MakeGradientFactors, op.epsilon, InverseSampleCount(node))});
}

}  // namespace netparity::cpu
