// oneDNN's max-pool gradient needs a record that only its own forward pass can leave, and cannot
// share among ties.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/support/limits.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/onednn/strided_loop.h"

namespace netparity::onednn {
namespace {

// For each window, the pixels of the image that it reads, in the order of its taps.
std::vector<Ints> ListWindows(const Pool& pool, const Shape& image, const Shape& result) {
  RequireRoom(static_cast<double>(ElementCount(result)) *
                  static_cast<double>(ElementCount(pool.kernel) + 4) * sizeof(int64_t),
              "its windows");
  std::vector<Ints> windows(ElementCount(result));
  for (int64_t index = 0; index < std::ssize(windows); ++index) {
    const Ints pixel = Coordinates(index, result);
    for (int64_t tap = 0; tap < ElementCount(pool.kernel); ++tap) {
      const int64_t source = TappedPixel(pool.window, image, pixel, Coordinates(tap, pool.kernel));
      if (source >= 0) windows[index].push_back(source);
    }
  }
  return windows;
}

// Channels-last, so neighbouring channels go together.
constexpr int64_t kMostChannels = 64;

// One window of some channels. `x` and `dx` point at the first of those in pixel 0.
struct Strip {
  const float* x;
  float* dx;
  const float* dy;
  int64_t channels;
  int64_t stride;
};

void SpreadAverage(const Strip& s, const Ints& pixels, int64_t divisor) {
  for (const int64_t pixel : pixels) {
    float* dx = s.dx + (pixel * s.stride);
    for (int64_t c = 0; c < s.channels; ++c) dx[c] += s.dy[c] / static_cast<float>(divisor);
  }
}

void RouteToMaximum(const Strip& s, const Ints& pixels, bool all_ties) {
  std::array<float, kMostChannels> largest{};
  largest.fill(-INFINITY);
  for (const int64_t pixel : pixels) {
    const float* x = s.x + (pixel * s.stride);
#pragma omp simd
    for (int64_t c = 0; c < s.channels; ++c)
      largest[c] = std::isnan(x[c]) ? x[c] : std::max(largest[c], x[c]);
  }
  for (const int64_t pixel : pixels) {
    const float* x = s.x + (pixel * s.stride);
    float* dx = s.dx + (pixel * s.stride);
#pragma omp simd
    for (int64_t c = 0; c < s.channels; ++c) {
      const bool wins = x[c] == largest[c];
      const float dy = s.dy[c];
      dx[c] += wins ? dy : 0;
      // NaN equals nothing that follows.
      largest[c] = wins && !all_ties ? NAN : largest[c];
    }
  }
}

}  // namespace

Kernel Prepare(const PoolGradient& op, const Node& node, Operands /*operands*/) {
  const Shape& shape = node.output().shape();
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  const int64_t channels = shape[1];
  const int64_t pixels = ElementCount(SpatialExtents(shape));
  const int64_t strips = (channels + kMostChannels - 1) / kMostChannels;
  const auto windows = std::make_shared<const std::vector<Ints>>(
      ListWindows(op.pool, SpatialExtents(shape), SpatialExtents(node.input(1).shape())));
  return LoopKernel(
      "loop:pool_gradient", {layout, layout}, {layout},
      [=, images = shape[0]](const Buffers& buffers) {
        ParallelFor(images * strips, pixels * kMostChannels, [&](int64_t begin, int64_t end) {
          for (int64_t item = begin; item < end; ++item) {
            const int64_t first = item % strips * kMostChannels;
            const int64_t start = (item / strips * pixels * channels) + first;
            Strip strip = {
                FloatInput(buffers, 0) + start, FloatOutput(buffers) + start,
                FloatInput(buffers, 1) + (item / strips * std::ssize(*windows) * channels) + first,
                std::min(kMostChannels, channels - first), channels};
            for (int64_t pixel = 0; pixel < pixels; ++pixel)
              std::fill_n(strip.dx + (pixel * channels), strip.channels, 0);
            for (const Ints& window : *windows) {
              if (op.pool.kind == PoolKind::kMax) {
                RouteToMaximum(strip, window, op.all_ties);
              } else {
                SpreadAverage(
                    strip, window,
                    op.pool.count_padding ? ElementCount(op.pool.kernel) : std::ssize(window));
              }
              strip.dy += channels;
            }
          }
        });
      });
}

}  // namespace netparity::onednn
