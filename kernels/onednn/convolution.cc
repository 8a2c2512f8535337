#include <cmath>

#include "kernels/onednn/layer.h"
#include "kernels/onednn/winograd_conv.h"

namespace netparity::onednn {
namespace {

// A weight that is NaN or infinite gives NaN where it meets the padding's zeros. oneDNN never
// multiplies by those.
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

Kernel PrepareDirect(const Conv& op, const Node& node, Operands operands) {
  const int64_t rank = node.output().rank();
  const Layout layout = Layout::ChannelsLast(rank);
  Shape weights = node.input(1).shape();
  if (op.groups > 1) {
    weights[0] /= op.groups;
    weights.insert(weights.begin(), op.groups);
  }
  Layer layer{.x_layout = layout,
              .result_layout = layout,
              .weights = DescribeRowMajor(weights),
              .weights_layout = Layout::RowMajor(rank),
              .repacks_weights = true,
              .result = Describe(node.output().shape(), layout),
              .has_bias = op.has_bias,
              .post_ops = op.post_ops};
  layer.describe = [window = op.window,
                    gaps = DilationGaps(op.window, SpatialExtents(node.input(1).shape())),
                    x = Describe(node.input(0).shape(), layout),
                    bias = op.has_bias ? DescribeRowMajor(node.input(2).shape()) : Desc(),
                    result = layer.result](const Desc& packed,
                                           const dnnl::primitive_attr& attributes) {
    return dnnl::convolution_forward::primitive_desc(
        Engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, x,
        packed, bias, result, window.strides, gaps, window.pads_begin, window.pads_end, attributes);
  };
  const std::optional<Tensor>& constant = operands[1].constant;
  if (!constant || !AllFinite(*constant)) layer.repair = PaddingRepair(op, node, constant);
  return PrepareLayer(std::move(layer), node, operands);
}

}  // namespace

Kernel Prepare(const Conv& op, const Node& node, Operands operands) {
  const auto direct = [&node, kept = std::vector(operands.begin(), operands.end())] {
    return PrepareDirect(node.As<Conv>(), node, kept);
  };
  std::optional<Kernel> winograd = PrepareWinograd(op, node, operands, direct);
  return winograd ? *std::move(winograd) : direct();
}

}  // namespace netparity::onednn
