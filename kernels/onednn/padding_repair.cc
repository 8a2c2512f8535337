#include "kernels/onednn/padding_repair.h"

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

}  // namespace

Loop RepairPadding(const Node& node, const std::optional<Tensor>& weights) {
  return PaddingRepair(node.As<Conv>(), node, weights);
}

}  // namespace netparity::onednn
