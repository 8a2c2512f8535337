#include "kernels/cpu/squeeze_excite.h"

#include <algorithm>
#include <vector>

#include "kernels/cpu/joins/sketch.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/simd/channelwise.h"

namespace netparity::cpu {
namespace {

// In so many parts for each sample that every thread has one.
struct Images {
  explicit Images(const TensorType& type)
      : samples(type.shape[0]),
        channels(type.shape[1]),
        pixels(ElementCount(type.shape, 2, type.rank())),
        threads(ThreadsFor(type.element_count())),
        parts((threads + samples - 1) / samples) {}

  simd::ChannelRegion Part(int64_t item) const {
    return {channels, 1, pixels * item / parts, pixels * (item + 1) / parts, 0, channels};
  }

  int64_t samples;
  int64_t channels;
  int64_t pixels;
  int threads;
  int64_t parts;
};

bool IsChannelsLast(Value x, const Operand& operand) {
  return x.rank() > 2 && !operand.constant &&
         operand.layout.SameAs(Layout::ChannelsLast(x.rank()), x.shape());
}

Shape OneForEachChannel(Value x) {
  Shape shape = x.shape();
  std::fill(shape.begin() + 2, shape.end(), 1);
  return shape;
}

bool AveragesWholeImages(const Node& node) {
  if (node.output().shape() != OneForEachChannel(node.input(0))) return false;
  if (node.Is<Reduce>()) return node.As<Reduce>().kind == ReduceKind::kMean;
  const auto& pool = node.As<Pool>();
  const Ints none(pool.kernel.size(), 0);
  return pool.kind == PoolKind::kAverage && pool.kernel == SpatialExtents(node.input(0).shape()) &&
         pool.window.pads_begin == none && pool.window.pads_end == none;
}

Kernel MeansKernel(const TensorType& type) {
  const Images images(type);
  // Of each part's sums.
  const auto slot = static_cast<int64_t>(AlignedSize(images.channels));
  const auto run = [images, slot,
                    add = simd::ChannelKernelsFor(SimdWidth()).total](const Buffers& buffers) {
    auto* slots = static_cast<double*>(buffers.scratch);
    const float* x = FloatInput(buffers, 0);
    ParallelForEach(images.samples * images.parts, images.threads,
                    [&](int64_t item, int /*thread*/) {
                      double* sums = slots + (item * slot);
                      std::fill_n(sums, slot, 0);
                      add(images.Part(item), x, sums);
                    });
    float* mean = FloatOutput(buffers);
    for (int64_t sample = 0; sample < images.samples; ++sample) {
      double* sums = slots + (sample * images.parts * slot);
      for (int64_t part = 1; part < images.parts; ++part)
        std::transform(sums, sums + images.channels, sums + (part * slot), sums, std::plus());
      mean = std::transform(sums, sums + images.channels, mean, [&](double total) {
        return static_cast<float>(total / static_cast<double>(images.pixels));
      });
    }
  };
  const Layout layout = Layout::ChannelsLast(type.rank());
  Kernel kernel = LoopKernel(SimdKernelName("channel_means"), {layout}, {layout}, run);
  kernel.scratch_bytes = images.samples * images.parts * slot * sizeof(double);
  return kernel;
}

Kernel ScaleKernel(const TensorType& type, size_t image) {
  const Images images(type);
  // Only a negative zero leaves every sum as it is.
  const auto run_pixels = [images, image, zeros = std::vector<float>(images.channels, -0.0F),
                           combine = simd::ChannelKernelsFor(SimdWidth()).combine](
                              const Buffers& buffers, int64_t first, int64_t end) {
    while (first < end) {
      const int64_t sample = first / images.pixels;
      const int64_t stop = std::min(end, (sample + 1) * images.pixels);
      const float* factors = FloatInput(buffers, 1 - image) + (sample * images.channels);
      combine({images.channels, 1, first, stop, 0, images.channels}, FloatInput(buffers, image),
              nullptr, {nullptr, factors, nullptr, zeros.data()}, FloatOutput(buffers));
      first = stop;
    }
  };
  const LineWork::Side side = {images.samples * images.pixels, images.channels};
  const Layout layout = Layout::ChannelsLast(type.rank());
  Kernel kernel = LoopKernel(
      SimdKernelName("channel_scale"), {layout, layout}, {layout}, [=](const Buffers& buffers) {
        ParallelFor(side.height, side.line_floats,
                    [&](int64_t first, int64_t end) { run_pixels(buffers, first, end); });
      });
  kernel.may_overwrite = image;
  return WithSketch(
      std::move(kernel),
      {.lines = LineWork{.input = image, .in = side, .out = side, .run = run_pixels}});
}

}  // namespace

std::optional<KernelChoice> ChannelMeans(const Node& node, Operands operands) {
  if (!IsOneOf<Pool, Reduce>(node.op()) || !IsChannelsLast(node.input(0), operands[0]) ||
      !AveragesWholeImages(node))
    return std::nullopt;
  return KernelChoice{"channel_means", [&node] { return MeansKernel(node.input(0).type()); }};
}

std::optional<KernelChoice> ChannelScale(const Node& node, Operands operands) {
  constexpr int64_t kLeastChannels = 16;
  for (size_t image = 0; image < 2 && node.op() == Op(Binary{BinaryKind::kMul}); ++image) {
    const Value x = node.input(image);
    if (IsChannelsLast(x, operands[image]) && x.shape()[1] >= kLeastChannels &&
        node.input(1 - image).shape() == OneForEachChannel(x))
      return KernelChoice{"channel_scale", [x, image] { return ScaleKernel(x.type(), image); }};
  }
  return std::nullopt;
}

}  // namespace netparity::cpu
