// Operators over a neighbourhood of pixels or of channels.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "kernels/loops/strided_loop.h"
#include "kernels/plain/kernels.h"
#include "kernels/plain/sweep.h"

namespace netparity::plain {
namespace {

// Channels-last, so neighbouring channels go together.
constexpr int64_t kMostChannels = 64;

// Some channels of one image. A pointer that goes with it points at the first of those in pixel 0.
struct Strip {
  int64_t channels;
  int64_t stride;
};

using Pixels = std::span<const int64_t>;

int64_t Divisor(const Pool& pool, Pixels pixels) {
  return std::ssize(pixels) - (pool.count_padding ? 0 : std::ranges::count(pixels, -1));
}

template <typename T>
std::array<T, kMostChannels> Maxima(const Strip& s, const T* image, Pixels pixels) {
  std::array<T, kMostChannels> largest{};
  largest.fill(-INFINITY);
  for (const int64_t pixel : pixels) {
    if (pixel < 0) continue;
    const T* x = image + (pixel * s.stride);
#pragma omp simd
    for (int64_t c = 0; c < s.channels; ++c)
      largest[c] = std::isnan(x[c]) ? x[c] : std::max(largest[c], x[c]);
  }
  return largest;
}

template <typename T>
void PoolWindow(const Pool& pool, const Strip& s, const T* image, Pixels pixels, T* y) {
  if (pool.kind == PoolKind::kMax) {
    std::copy_n(Maxima(s, image, pixels).begin(), s.channels, y);
    return;
  }
  std::array<double, kMostChannels> sums{};
  for (const int64_t pixel : pixels) {
    for (int64_t c = 0; pixel >= 0 && c < s.channels; ++c) sums[c] += image[(pixel * s.stride) + c];
  }
  const auto divisor = static_cast<double>(Divisor(pool, pixels));
  for (int64_t c = 0; c < s.channels; ++c) y[c] = static_cast<T>(sums[c] / divisor);
}

template <typename T>
void SpreadAverage(const Pool& pool, const Strip& s, Pixels pixels, const T* dy, T* image) {
  const auto divisor = static_cast<T>(Divisor(pool, pixels));
  for (const int64_t pixel : pixels) {
    if (pixel < 0) continue;
    T* dx = image + (pixel * s.stride);
    for (int64_t c = 0; c < s.channels; ++c) dx[c] += dy[c] / divisor;
  }
}

template <typename T>
void RouteToMaximum(bool all_ties, const Strip& s, Pixels pixels, const T* image, const T* dy,
                    T* gradient) {
  std::array<T, kMostChannels> largest = Maxima(s, image, pixels);
  for (const int64_t pixel : pixels) {
    if (pixel < 0) continue;
    const T* x = image + (pixel * s.stride);
    T* dx = gradient + (pixel * s.stride);
#pragma omp simd
    for (int64_t c = 0; c < s.channels; ++c) {
      const bool wins = x[c] == largest[c];
      const T share = dy[c];
      dx[c] += wins ? share : 0;
      // NaN equals nothing that follows.
      largest[c] = wins && !all_ties ? NAN : largest[c];
    }
  }
}

// Calls body(strip, its offset in the image, its offset among the windows).
template <typename Body>
void ForEachStrip(const Shape& image, const Sweep& sweep, const Body& body) {
  const int64_t channels = image[1];
  const int64_t strips = (channels + kMostChannels - 1) / kMostChannels;
  ParallelFor(
      image[0] * strips, sweep.pixel_count() * kMostChannels, [&](int64_t begin, int64_t end) {
        for (int64_t item = begin; item < end; ++item) {
          const int64_t first = item % strips * kMostChannels;
          const int64_t planes = item / strips * channels;
          body(Strip{std::min(kMostChannels, channels - first), channels},
               (planes * sweep.pixel_count()) + first, (planes * sweep.window_count()) + first);
        }
      });
}

template <typename T>
void RunPool(const Pool& op, const Shape& image, const Shape& windows, const Buffers& buffers) {
  // Made at each run, since most plans hold this loop only in case they meet NaN.
  const Sweep sweep(op.window, op.kernel, image, windows);
  ForEachStrip(image, sweep, [&](const Strip& strip, int64_t in, int64_t out) {
    for (int64_t window = 0; window < sweep.window_count(); ++window)
      PoolWindow(op, strip, InputAs<T>(buffers, 0) + in, sweep.Pixels(window),
                 OutputAs<T>(buffers) + out + (window * strip.stride));
  });
}

template <typename T>
void RunPoolGradient(const PoolGradient& op, const Shape& image,
                     const std::shared_ptr<const Sweep>& sweep, const Buffers& buffers) {
  ForEachStrip(image, *sweep, [&](const Strip& strip, int64_t in, int64_t out) {
    T* dx = OutputAs<T>(buffers) + in;
    for (int64_t pixel = 0; pixel < sweep->pixel_count(); ++pixel)
      std::fill_n(dx + (pixel * strip.stride), strip.channels, 0);
    for (int64_t window = 0; window < sweep->window_count(); ++window) {
      const T* dy = InputAs<T>(buffers, 1) + out + (window * strip.stride);
      if (op.pool.kind == PoolKind::kMax) {
        RouteToMaximum(op.all_ties, strip, sweep->Pixels(window), InputAs<T>(buffers, 0) + in, dy,
                       dx);
      } else {
        SpreadAverage(op.pool, strip, sweep->Pixels(window), dy, dx);
      }
    }
  });
}

template <typename T>
void RunLrn(const Lrn& op, const Shape& shape, const Buffers& buffers) {
  const int64_t channels = shape[1];
  ParallelFor(ElementCount(shape), op.size, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t c = i % channels;
      const T* pixel = InputAs<T>(buffers, 0) + (i - c);
      double squares = 0;
      for (int64_t j = std::max<int64_t>(c - ((op.size - 1) / 2), 0);
           j < std::min(c + (op.size / 2) + 1, channels); ++j)
        squares += double{pixel[j]} * pixel[j];
      const double scale = op.bias + (op.alpha * squares / static_cast<double>(op.size));
      OutputAs<T>(buffers)[i] = static_cast<T>(pixel[c] * std::pow(scale, -op.beta));
    }
  });
}

}  // namespace

Kernel Prepare(const Pool& op, const Node& node, Operands /*operands*/) {
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  return DispatchFloat(node.output().dtype(), [&]<typename T> {
    return LoopKernel(
        "loop:pool", {layout}, {layout},
        std::bind_front(RunPool<T>, op, node.input(0).shape(), node.output().shape()));
  });
}

Kernel Prepare(const PoolGradient& op, const Node& node, Operands /*operands*/) {
  const Shape& image = node.output().shape();
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  const auto sweep =
      std::make_shared<const Sweep>(op.pool.window, op.pool.kernel, image, node.input(1).shape());
  return DispatchFloat(node.output().dtype(), [&]<typename T> {
    return LoopKernel("loop:pool_gradient", {layout, layout}, {layout},
                      std::bind_front(RunPoolGradient<T>, op, image, sweep));
  });
}

Kernel Prepare(const Lrn& op, const Node& node, Operands /*operands*/) {
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  Kernel kernel = DispatchFloat(node.output().dtype(), [&]<typename T> {
    return LoopKernel("loop:lrn", {layout}, {layout},
                      std::bind_front(RunLrn<T>, op, node.output().shape()));
  });
  kernel.keeps_finite = op.bias > 0 && op.alpha >= 0;
  return kernel;
}

}  // namespace netparity::plain
