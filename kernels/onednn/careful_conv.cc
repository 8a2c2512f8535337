#include "kernels/onednn/careful_conv.h"

#include <cmath>

namespace netparity::onednn {
namespace {

class PaddingRepair {
 public:
  PaddingRepair(const Conv& op, const Node& node, const std::optional<Tensor>& weights)
      : window_(op.window),
        x_(node.input(0).shape()),
        weights_shape_(node.input(1).shape()),
        result_(node.output().shape()),
        constant_weights_(weights) {}

  void operator()(const Buffers& buffers) const {
    const float* weights =
        constant_weights_ ? constant_weights_->values<float>().data() : FloatInput(buffers, 1);
    const int64_t count = ElementCount(weights_shape_);
    for (int64_t i = 0; i < count; ++i) {
      if (!std::isfinite(weights[i])) Spoil(Coordinates(i, weights_shape_), FloatOutput(buffers));
    }
  }

 private:
  void Spoil(const Ints& weight, float* result) const {
    const Shape image = SpatialExtents(result_);
    const int64_t pixels = ElementCount(image);
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      if (!ReadsPadding(Coordinates(pixel, image), weight)) continue;
      for (int64_t n = 0; n < result_[0]; ++n) {
        result[(((n * pixels) + pixel) * result_[1]) + weight[0]] = NAN;
      }
    }
  }

  bool ReadsPadding(const Ints& pixel, const Ints& weight) const {
    for (size_t axis = 0; axis < pixel.size(); ++axis) {
      const int64_t position = window_.Position(axis, pixel[axis], weight[axis + 2]);
      if (position < 0 || position >= x_[axis + 2]) return true;
    }
    return false;
  }

  Window window_;
  Shape x_;
  Shape weights_shape_;
  Shape result_;
  std::optional<Tensor> constant_weights_;
};

// The pixel of a ConvTranspose's result that a tap adds to, or -1 if it is cropped.
int64_t TargetPixel(const Window& window, const Shape& image, const Ints& pixel, const Ints& tap) {
  int64_t index = 0;
  for (size_t axis = 0; axis < image.size(); ++axis) {
    const int64_t position = window.Position(axis, pixel[axis], tap[axis]);
    if (position < 0 || position >= image[axis]) return -1;
    index = (index * image[axis]) + position;
  }
  return index;
}

void Scatter(const Node& node, const float* weights, const Buffers& buffers) {
  const auto& op = node.As<ConvTranspose>();
  const Shape& in = node.input(0).shape();
  const Shape& out = node.output().shape();
  const Ints kernel = SpatialExtents(node.input(1).shape());
  const int64_t taps = ElementCount(kernel);
  const int64_t in_pixels = ElementCount(SpatialExtents(in));
  const int64_t out_pixels = ElementCount(SpatialExtents(out));
  const int64_t group_in = in[1] / op.groups;
  const int64_t group_out = out[1] / op.groups;
  for (int64_t i = 0; i < out[0] * out_pixels * out[1]; ++i) {
    FloatOutput(buffers)[i] = op.has_bias ? FloatInput(buffers, 2)[i % out[1]] : 0;
  }
  for (int64_t i = 0; i < in[0] * in_pixels * taps; ++i) {
    const int64_t source = i / taps;
    const int64_t target = TargetPixel(op.window, SpatialExtents(out),
                                       Coordinates(source % in_pixels, SpatialExtents(in)),
                                       Coordinates(i % taps, kernel));
    if (target < 0) continue;
    float* result = FloatOutput(buffers) + (((source / in_pixels * out_pixels) + target) * out[1]);
    for (int64_t pair = 0; pair < in[1] * group_out; ++pair) {
      const int64_t c = pair / group_out;
      result[(c / group_in * group_out) + (pair % group_out)] +=
          FloatInput(buffers, 0)[(source * in[1]) + c] * weights[(pair * taps) + (i % taps)];
    }
  }
}

}  // namespace

Loop RepairPadding(const Node& node, const std::optional<Tensor>& weights) {
  return PaddingRepair(node.As<Conv>(), node, weights);
}

Loop CarefulConvTranspose(const Node& node, const std::optional<Tensor>& weights) {
  return [&node, weights](const Buffers& buffers) {
    Scatter(node, weights ? weights->values<float>().data() : FloatInput(buffers, 1), buffers);
  };
}

}  // namespace netparity::onednn
