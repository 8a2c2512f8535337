// Padding is multiplied like any other zero, so a weight that is not finite makes NaN of it.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/loops/strided_loop.h"
#include "kernels/plain/kernels.h"
#include "kernels/plain/sweep.h"

namespace netparity::plain {
namespace {

// A convolution from `image` to `windows`. A ConvTranspose runs the other way.
struct Problem {
  Window window;
  int64_t groups;
  bool has_bias;
  Shape image;
  Shape weights;
  Shape windows;

  Sweep MakeSweep() const { return {window, SpatialExtents(weights), image, windows}; }
  // The first of the image's channels that a channel of the windows is connected with.
  int64_t FirstChannel(int64_t channel) const {
    return channel / (windows[1] / groups) * weights[1];
  }
};

// What a window reads of some channels, in the order of the weights. Windows count through the
// batch.
template <typename T>
void ReadPatch(const Problem& p, const Sweep& sweep, const T* x, int64_t window,
               int64_t first_channel, std::vector<double>& patch) {
  const int64_t corner = window / sweep.window_count() * sweep.pixel_count();
  auto next = patch.begin();
  for (int64_t c = first_channel; c < first_channel + p.weights[1]; ++c) {
    for (const int64_t pixel : sweep.Pixels(window % sweep.window_count()))
      *next++ = pixel < 0 ? 0 : x[((corner + pixel) * p.image[1]) + c];
  }
}

template <typename T>
void Convolve(const Problem& p, const Buffers& buffers) {
  const Sweep sweep = p.MakeSweep();
  const int64_t depth = p.weights[1] * sweep.tap_count();
  const int64_t channels = p.windows[1];
  ParallelFor(
      p.windows[0] * sweep.window_count(), channels * depth, [&](int64_t begin, int64_t end) {
        std::vector<double> patch(depth);
        for (int64_t i = begin * channels; i < end * channels; ++i) {
          const int64_t c = i % channels;
          if (c % (channels / p.groups) == 0)
            ReadPatch(p, sweep, InputAs<T>(buffers, 0), i / channels, p.FirstChannel(c), patch);
          const double bias = p.has_bias ? InputAs<T>(buffers, 2)[c] : 0;
          OutputAs<T>(buffers)[i] = static_cast<T>(std::transform_reduce(
              patch.begin(), patch.end(), InputAs<T>(buffers, 1) + (c * depth), bias));
        }
      });
}

// Adds what one channel of the windows gives to one channel of the image.
template <typename T>
void Scatter(const Sweep& sweep, const T* x, int64_t stride, const T* taps,
             std::vector<double>& plane) {
  for (int64_t window = 0; window < sweep.window_count(); ++window) {
    const double value = x[window * stride];
    for (int64_t tap = 0; const int64_t pixel : sweep.Pixels(window)) {
      if (pixel >= 0) plane[pixel] += value * taps[tap];
      ++tap;
    }
  }
}

template <typename T>
void ConvolveTransposed(const Problem& p, const Buffers& buffers) {
  const Sweep sweep = p.MakeSweep();
  const int64_t channels = p.image[1];
  const int64_t sources = p.windows[1] / p.groups;
  ParallelFor(
      p.image[0] * channels, sources * sweep.window_count(), [&](int64_t begin, int64_t end) {
        std::vector<double> plane(sweep.pixel_count());
        for (int64_t item = begin; item < end; ++item) {
          const int64_t sample = item / channels;
          const int64_t c = item % channels;
          std::ranges::fill(plane, p.has_bias ? InputAs<T>(buffers, 2)[c] : 0);
          const int64_t first = c / p.weights[1] * sources;
          for (int64_t from = first; from < first + sources; ++from) {
            Scatter(sweep,
                    InputAs<T>(buffers, 0) + (sample * sweep.window_count() * p.windows[1]) + from,
                    p.windows[1],
                    InputAs<T>(buffers, 1) +
                        (((from * p.weights[1]) + (c % p.weights[1])) * sweep.tap_count()),
                    plane);
          }
          for (int64_t pixel = 0; pixel < sweep.pixel_count(); ++pixel)
            OutputAs<T>(buffers)[(((sample * sweep.pixel_count()) + pixel) * channels) + c] =
                static_cast<T>(plane[pixel]);
        }
      });
}

template <typename T>
void Correlate(const Problem& p, const Buffers& buffers) {
  const Sweep sweep = p.MakeSweep();
  const int64_t depth = p.weights[1] * sweep.tap_count();
  const int64_t windows = p.windows[0] * sweep.window_count();
  ParallelFor(p.weights[0], windows * depth, [&](int64_t begin, int64_t end) {
    std::vector<double> patch(depth);
    for (int64_t c = begin; c < end; ++c) {
      std::vector<double> sums(depth);
      for (int64_t window = 0; window < windows; ++window) {
        ReadPatch(p, sweep, InputAs<T>(buffers, 0), window, p.FirstChannel(c), patch);
        const double dy = InputAs<T>(buffers, 1)[(window * p.windows[1]) + c];
        for (int64_t i = 0; i < depth; ++i) sums[i] += dy * patch[i];
      }
      std::ranges::transform(sums, OutputAs<T>(buffers) + (c * depth),
                             [](double sum) { return static_cast<T>(sum); });
    }
  });
}

Kernel ImageKernel(const char* name, const Node& node, Loop loop) {
  Kernel kernel = LoopKernel(name, RowMajorInputs(node),
                             {Layout::ChannelsLast(node.output().rank())}, std::move(loop));
  kernel.input_layouts[0] = kernel.output_layouts[0];
  return kernel;
}

}  // namespace

Kernel Prepare(const Conv& op, const Node& node, Operands /*operands*/) {
  const Problem problem = {op.window,
                           op.groups,
                           op.has_bias,
                           node.input(0).shape(),
                           node.input(1).shape(),
                           node.output().shape()};
  return DispatchFloat(node.output().dtype(), [&]<typename T> {
    return ImageKernel("loop:conv", node, std::bind_front(Convolve<T>, problem));
  });
}

Kernel Prepare(const ConvTranspose& op, const Node& node, Operands /*operands*/) {
  const Problem problem = {op.window,
                           op.groups,
                           op.has_bias,
                           node.output().shape(),
                           node.input(1).shape(),
                           node.input(0).shape()};
  return DispatchFloat(node.output().dtype(), [&]<typename T> {
    return ImageKernel("loop:conv_transpose", node,
                       std::bind_front(ConvolveTransposed<T>, problem));
  });
}

Kernel Prepare(const ConvWeightGradient& op, const Node& node, Operands /*operands*/) {
  const Problem problem = {op.window,
                           op.groups,
                           false,
                           node.input(0).shape(),
                           node.output().shape(),
                           node.input(1).shape()};
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  return DispatchFloat(node.output().dtype(), [&]<typename T> {
    return LoopKernel("loop:conv_weight_gradient", {layout, layout}, RowMajorOutputs(node),
                      std::bind_front(Correlate<T>, problem));
  });
}

}  // namespace netparity::plain
