// Group and instance norm, in any layout that keeps each sample together.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>

#include "kernels/cpu/joins/sketch.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/moments.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/simd/channelwise.h"

namespace netparity::cpu {
namespace {

class GroupNormKernel {
 public:
  GroupNormKernel(const GroupNorm& op, const TensorType& type, const Layout& layout)
      : op_(op),
        simd_(&simd::ChannelKernelsFor(SimdWidth())),
        samples_(type.shape[0]),
        channels_(type.shape[1]),
        pixels_(ElementCount(type.shape, 2, type.rank())),
        inner_(channels_ == 1 ? pixels_ : layout.Strides(type.shape)[1]),
        padded_(static_cast<int64_t>(AlignedSize(channels_))),
        threads_(ThreadsFor(type.element_count())),
        parts_((threads_ + samples_ - 1) / samples_) {}

  size_t scratch_bytes() const {
    return (parts_ == 1 ? threads_ : samples_ * parts_) * SlotBytes();
  }

  void Run(const Buffers& buffers, const simd::ActivationLoop& activation) const {
    if (parts_ == 1) {
      ParallelForEach(samples_, threads_, [&](int64_t sample, int thread) {
        Sum(buffers, sample, 0, thread);
        Normalize(buffers, sample, 0, thread, activation);
      });
      return;
    }
    ParallelForEach(samples_ * parts_, threads_, [&](int64_t item, int /*thread*/) {
      Sum(buffers, item / parts_, item % parts_, item);
    });
    ParallelForEach(samples_ * parts_, threads_, [&](int64_t item, int /*thread*/) {
      Normalize(buffers, item / parts_, item % parts_, item, activation);
    });
  }

 private:
  // The per-channel arrays of one part of a sample. The parts of a sample have neighbouring slots.
  struct Slot {
    double* sums;
    double* products;
    float* pivots;
    float* centres;
    float* factors;
    float* constants;
  };

  size_t SlotBytes() const { return padded_ * ((2 * sizeof(double)) + (4 * sizeof(float))); }

  Slot SlotAt(const Buffers& buffers, int64_t index) const {
    double* sums = static_cast<double*>(buffers.scratch) + (index * SlotBytes() / sizeof(double));
    auto* rest = reinterpret_cast<float*>(sums + (2 * padded_));
    return {sums, sums + padded_, rest, rest + padded_, rest + (2 * padded_), rest + (3 * padded_)};
  }

  simd::ChannelRegion Region(int64_t sample, int64_t part) const {
    const int64_t rows = pixels_ / inner_;
    const int64_t first = sample * rows;
    const auto cut = [&](int64_t count, int64_t at) { return count * at / parts_; };
    if (rows < parts_)
      return {
          channels_, inner_, first, first + rows, cut(channels_, part), cut(channels_, part + 1)};
    return {channels_, inner_, first + cut(rows, part), first + cut(rows, part + 1), 0, channels_};
  }

  void Sum(const Buffers& buffers, int64_t sample, int64_t part, int64_t index) const {
    const Slot slot = SlotAt(buffers, index);
    const float* x = FloatInput(buffers, 0);
    const int64_t width = channels_ / op_.groups;
    for (int64_t first = 0; first < channels_; first += width)
      std::fill_n(slot.pivots + first, width, x[(sample * channels_ * pixels_) + (first * inner_)]);
    std::fill_n(slot.sums, channels_, 0);
    std::fill_n(slot.products, channels_, 0);
    simd_->sum(Region(sample, part), x, x, {slot.pivots, slot.sums, slot.products});
  }

  void Normalize(const Buffers& buffers, int64_t sample, int64_t part, int64_t index,
                 const simd::ActivationLoop& activation) const {
    const Slot slot = SlotAt(buffers, index);
    const int64_t width = channels_ / op_.groups;
    for (int64_t first = 0; first < channels_; first += width) {
      double sum = 0;
      double product = 0;
      for (int64_t other = 0; other < parts_; ++other) {
        const Slot theirs = SlotAt(buffers, index - part + other);
        sum = std::accumulate(theirs.sums + first, theirs.sums + first + width, sum);
        product =
            std::accumulate(theirs.products + first, theirs.products + first + width, product);
      }
      const Moments moments(sum, product, slot.pivots[first],
                            1 / static_cast<double>(width * pixels_));
      for (int64_t c = first; c < first + width; ++c) {
        const simd::Standardization by = moments.Standardization(
            op_.epsilon, FloatInput(buffers, 1)[c], FloatInput(buffers, 2)[c]);
        slot.centres[c] = by.centre;
        slot.factors[c] = by.factor;
        slot.constants[c] = by.constant;
      }
    }
    // The activation finds each block in the first cache.
    constexpr int64_t kCachedFloats = 2048;
    const simd::ChannelRegion region = Region(sample, part);
    const int64_t stride = channels_ * inner_;
    const int64_t rows = simd::CeilDiv(kCachedFloats, stride);
    for (simd::ChannelRegion block = region; block.outer_begin < region.outer_end;
         block.outer_begin += rows) {
      block.outer_end = std::min(block.outer_begin + rows, region.outer_end);
      simd_->combine(block, FloatInput(buffers, 0), nullptr,
                     {slot.centres, slot.factors, nullptr, slot.constants}, FloatOutput(buffers));
      activation.InPlace(
          FloatOutput(buffers) + (block.outer_begin * stride) + (block.channel_begin * inner_),
          block.outer_end - block.outer_begin, (block.channel_end - block.channel_begin) * inner_,
          stride);
    }
  }

  GroupNorm op_;
  const simd::ChannelKernels* simd_;
  int64_t samples_;
  int64_t channels_;
  int64_t pixels_;
  int64_t inner_;
  int64_t padded_;
  int threads_;
  // Of each sample, so that every thread has one.
  int64_t parts_;
};

}  // namespace

Kernel Prepare(const GroupNorm& op, const Node& node, Operands operands) {
  const TensorType& type = node.output().type();
  Layout layout = operands[0].layout;
  std::ranges::stable_partition(layout.order, [](int64_t axis) { return axis == 0; });
  const auto shared = std::make_shared<const GroupNormKernel>(op, type, layout);
  Kernel kernel =
      LoopKernel(SimdKernelName("group_norm"), {layout, Layout::RowMajor(1), Layout::RowMajor(1)},
                 {layout}, [shared](const Buffers& buffers) { shared->Run(buffers, {}); });
  kernel.scratch_bytes = shared->scratch_bytes();
  kernel.may_overwrite = 0;
  kernel.keeps_finite = op.epsilon > 0;
  return WithSketch(std::move(kernel),
                    {.run_activated = std::bind_front(&GroupNormKernel::Run, shared)});
}

}  // namespace netparity::cpu
