// An average pool whose windows are too large to sum in float32.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/simd/channelwise.h"

namespace netparity::cpu {
namespace {

// The taps of one window that lie in the image, along one axis. Both offsets are in elements.
struct Taps {
  int64_t first = 0;
  int64_t count = 1;
  int64_t step = 0;
};

struct WideAverage {
  // For depth, height and width, the taps of each window. A missing axis has one window of one tap.
  std::array<std::vector<Taps>, 3> axes;
  int64_t samples;
  int64_t channels;
  int64_t sample_size;
  int64_t kernel_size;
  bool count_padding;
  const simd::ChannelKernels* simd;
};

std::vector<Taps> TapsAlong(const Pool& op, size_t axis, int64_t extent, int64_t windows,
                            int64_t stride) {
  const int64_t dilation = op.window.dilations[axis];
  std::vector<Taps> taps;
  for (int64_t window = 0; window < windows; ++window) {
    const int64_t start = op.window.Position(axis, window, 0);
    const int64_t begin = start >= 0 ? 0 : (dilation - 1 - start) / dilation;
    const int64_t end = std::min(op.kernel[axis], (extent - start + dilation - 1) / dilation);
    taps.push_back({(start + (begin * dilation)) * stride, end - begin, dilation * stride});
  }
  return taps;
}

constexpr int64_t kBlock = 64;

// Up to kBlock channels of one window.
void AverageBlock(const WideAverage& pool, const std::array<Taps, 3>& window, const float* x,
                  int64_t channels, float* result) {
  static constexpr std::array<float, kBlock> kNoPivots = {};
  std::array<double, kBlock> sums = {};
  std::array<double, kBlock> unused = {};
  const auto& [deep, down, across] = window;
  for (int64_t i = 0; i < deep.count * down.count; ++i) {
    const float* line = x + deep.first + (i / down.count * deep.step) + down.first +
                        (i % down.count * down.step) + across.first;
    pool.simd->sum({across.step, 1, 0, across.count, 0, channels}, line, line,
                   {kNoPivots.data(), sums.data(), unused.data()});
  }
  const int64_t terms =
      pool.count_padding ? pool.kernel_size : deep.count * down.count * across.count;
  for (int64_t c = 0; c < channels; ++c)
    result[c] = static_cast<float>(sums[c] / static_cast<double>(terms));
}

void Run(const WideAverage& pool, const Buffers& buffers) {
  const int64_t blocks = (pool.channels + kBlock - 1) / kBlock;
  const int64_t width = std::ssize(pool.axes[2]);
  const int64_t plane = std::ssize(pool.axes[1]) * width;
  const int64_t pixels = std::ssize(pool.axes[0]) * plane;
  ParallelFor(pool.samples * pixels * blocks, pool.kernel_size * std::min(kBlock, pool.channels),
              [&](int64_t begin, int64_t end) {
                for (int64_t item = begin; item < end; ++item) {
                  const int64_t pixel = item / blocks;
                  const int64_t channel = item % blocks * kBlock;
                  AverageBlock(
                      pool,
                      {pool.axes[0][pixel % pixels / plane], pool.axes[1][pixel % plane / width],
                       pool.axes[2][pixel % width]},
                      FloatInput(buffers, 0) + (pixel / pixels * pool.sample_size) + channel,
                      std::min(kBlock, pool.channels - channel),
                      FloatOutput(buffers) + (pixel * pool.channels) + channel);
                }
              });
}

}  // namespace

std::optional<Kernel> Prepare(const Pool& op, const Node& node, Operands /*operands*/) {
  if (op.kind != PoolKind::kAverage) return std::nullopt;
  const Shape& in = node.input(0).shape();
  const int64_t rank = node.output().rank();
  const Layout layout = Layout::ChannelsLast(rank);
  WideAverage pool = {.samples = in[0],
                      .channels = in[1],
                      .sample_size = ElementCount(in, 1, rank),
                      .kernel_size = ElementCount(op.kernel),
                      .count_padding = op.count_padding,
                      .simd = &simd::ChannelKernelsFor(SimdWidth())};
  pool.axes.fill({Taps()});
  for (int64_t axis = 2; axis < rank; ++axis) {
    pool.axes.at(3 - rank + axis) =
        TapsAlong(op, axis - 2, in[axis], node.output().shape()[axis], layout.Strides(in)[axis]);
  }
  return LoopKernel(SimdKernelName("average"), {layout}, {layout}, std::bind_front(Run, pool));
}

}  // namespace netparity::cpu
