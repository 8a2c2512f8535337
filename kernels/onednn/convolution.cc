#include <cmath>

#include "kernels/memory.h"
#include "kernels/onednn/layer.h"
#include "kernels/onednn/padding_repair.h"
#include "kernels/plain/kernels.h"

namespace netparity::onednn {
namespace {

// `weights` describes [out, in, kernel...], after a leading axis for the groups if there are
// several.
template <typename Description, typename AnyConv>
Layer ConvLayer(const AnyConv& op, const Node& node, dnnl::algorithm algorithm, const Desc& weights,
                const Ints& pads_end) {
  const int64_t rank = node.output().rank();
  const Layout layout = Layout::ChannelsLast(rank);
  const Desc bias = op.has_bias ? DescribeRowMajor(node.input(2).shape()) : Desc();
  const Desc result = Describe(node.output().shape(), layout);
  const Ints gaps = DilationGaps(op.window, SpatialExtents(node.input(1).shape()));
  return {.describe =
              [=, window = op.window](const Desc& x, const Desc& packed,
                                      const dnnl::primitive_attr& attributes) {
                return Description(Engine(), dnnl::prop_kind::forward_inference, algorithm, x,
                                   packed, bias, result, window.strides, gaps, window.pads_begin,
                                   pads_end, attributes);
              },
          .x = Describe(node.input(0).shape(), layout),
          .x_layout = layout,
          .result_layout = layout,
          .weights = weights,
          .weights_layout = Layout::RowMajor(rank),
          .repacks_weights = true,
          .result = result,
          .has_bias = op.has_bias,
          .post_ops = op.post_ops};
}

Shape SplitIntoGroups(Shape weights, int64_t groups) {
  if (groups == 1) return weights;
  weights[0] /= groups;
  weights.insert(weights.begin(), groups);
  return weights;
}

// oneDNN keeps one running sum in float32 for each result. Gives the number of parts into which to
// split the input channels, so that a very long sum keeps its digits.
int64_t PartsOfSum(const Conv& op, const Shape& weights) {
  constexpr int64_t kLongestWhole = 12288;
  constexpr int64_t kLongestPart = 4608;
  const int64_t terms = ElementCount(weights, 1, std::ssize(weights));
  if (terms <= kLongestWhole || op.groups > 1) return 1;
  int64_t parts = (terms + kLongestPart - 1) / kLongestPart;
  while (weights[1] % parts != 0) --parts;
  return parts;
}

// Computes the parts as the groups of one convolution, and adds them up. It leaves the post-ops.
Loop SumInParts(const Conv& op, const Node& node, int64_t parts,
                const std::optional<Tensor>& constant) {
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  const int64_t channels = node.output().shape()[1];
  TensorType partial = node.output().type();
  partial.shape[1] *= parts;
  Shape grouped = node.input(1).shape();
  grouped[1] /= parts;
  grouped.insert(grouped.begin(), parts);
  Ints order = Iota(std::ssize(grouped));
  std::swap(order[0], order[1]);
  const Window& w = op.window;
  const Kernel kernel =
      Primitive(dnnl::convolution_forward::primitive_desc(
                    Engine(), dnnl::prop_kind::forward_inference,
                    dnnl::algorithm::convolution_direct, Describe(node.input(0).shape(), layout),
                    DescribeAny(grouped), Desc(), Describe(partial.shape, layout), w.strides,
                    DilationGaps(w, SpatialExtents(node.input(1).shape())), w.pads_begin,
                    w.pads_end, Attributes()))
          .Input(DNNL_ARG_SRC, 0)
          .ReorderedInput(DNNL_ARG_WEIGHTS, 1, Describe(grouped, {order}))
          .Output(DNNL_ARG_DST, 0)
          .ToKernel({layout, Layout::RowMajor(node.output().rank())}, {layout});
  return [=, has_bias = op.has_bias](const Buffers& buffers) {
    Tensor sums(partial);
    Tensor scratch = AllocateBytes(kernel.scratch_bytes);
    Buffers own = buffers;
    if (constant) own.inputs[1] = constant->data();
    own.outputs[0] = sums.mutable_data();
    own.scratch = scratch.mutable_data();
    kernel.bind(own)(Data::kFinite);
    const std::span values = sums.values<float>();
    for (int64_t i = 0; i < sums.size() / parts; ++i) {
      const int64_t c = i % channels;
      double sum = has_bias ? FloatInput(buffers, 2)[c] : 0;
      for (int64_t part = 0; part < parts; ++part)
        sum += values[((i - c) * parts) + (part * channels) + c];
      FloatOutput(buffers)[i] = static_cast<float>(sum);
    }
  };
}

}  // namespace

Kernel Prepare(const Conv& op, const Node& node, Operands operands, Arithmetic arithmetic) {
  Layer layer = ConvLayer<dnnl::convolution_forward::primitive_desc>(
      op, node, dnnl::algorithm::convolution_direct,
      DescribeRowMajor(SplitIntoGroups(node.input(1).shape(), op.groups)), op.window.pads_end);
  const std::optional<Tensor>& constant = operands[1].constant;
  if (!constant || !operands[1].IsFinite()) layer.repair = RepairPadding(node, constant);
  layer.arithmetic = arithmetic;
  const int64_t parts = arithmetic == Arithmetic::kF32 ? PartsOfSum(op, node.input(1).shape()) : 1;
  if (parts == 1) return PrepareLayer(std::move(layer), node, operands);
  layer.careful = [sum = SumInParts(op, node, parts, constant),
                   repair = layer.repair](const Buffers& buffers) {
    sum(buffers);
    if (repair) repair(buffers);
  };
  Kernel kernel = PrepareLayer(std::move(layer), node, operands);
  kernel.bind = [bind = std::move(kernel.bind)](const Buffers& buffers) -> BoundKernel {
    return [run = bind(buffers)](Data /*data*/) { run(Data::kMayHoldNanOrInfinity); };
  };
  return kernel;
}

std::optional<Kernel> Prepare(const ConvTranspose& op, const Node& node, Operands operands) {
  // oneDNN extends the result by less than a stride.
  for (size_t axis = 0; axis < op.extension.size(); ++axis) {
    if (op.extension[axis] >= op.window.pads_end[axis] + op.window.strides[axis])
      return std::nullopt;
  }
  // The node's weights have their input channels first.
  const Shape grouped = SplitIntoGroups(node.input(1).shape(), op.groups);
  Ints order = Iota(std::ssize(grouped));
  std::swap(order[op.groups == 1 ? 0 : 2], order[1]);
  Ints pads_end = op.window.pads_end;
  for (size_t axis = 0; axis < pads_end.size(); ++axis) pads_end[axis] -= op.extension[axis];
  Layer layer = ConvLayer<dnnl::deconvolution_forward::primitive_desc>(
      op, node, dnnl::algorithm::deconvolution_direct, Describe(Permuted(grouped, order), {order}),
      pads_end);
  const std::optional<Tensor>& constant = operands[1].constant;
  if (!constant || !operands[1].IsFinite()) {
    // oneDNN does not multiply such weights by the same implied zeros as the reference.
    layer.careful = [loop = AsLoop(plain::Prepare(op, node, operands)), constant](Buffers buffers) {
      if (constant) buffers.inputs[1] = constant->data();
      loop(buffers);
    };
  }
  return PrepareLayer(std::move(layer), node, operands);
}

Kernel Prepare(const ConvWeightGradient& op, const Node& node, Operands /*operands*/) {
  const int64_t rank = node.output().rank();
  const Layout layout = Layout::ChannelsLast(rank);
  const Desc x = Describe(node.input(0).shape(), layout);
  const Desc dy = Describe(node.input(1).shape(), layout);
  const Shape weights = SplitIntoGroups(node.output().shape(), op.groups);
  const Window& w = op.window;
  const Ints gaps = DilationGaps(w, op.kernel);
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const dnnl::convolution_forward::primitive_desc forward(
      Engine(), dnnl::prop_kind::forward_training, kDirect, x, DescribeAny(weights), dy, w.strides,
      gaps, w.pads_begin, w.pads_end, Attributes());
  return Primitive(dnnl::convolution_backward_weights::primitive_desc(
                       Engine(), kDirect, x, DescribeAny(weights), dy, w.strides, gaps,
                       w.pads_begin, w.pads_end, forward, Attributes()))
      .Input(DNNL_ARG_SRC, 0)
      .Input(DNNL_ARG_DIFF_DST, 1)
      .ReorderedOutput(DNNL_ARG_DIFF_WEIGHTS, 0, DescribeRowMajor(weights))
      .ToKernel({layout, layout}, {Layout::RowMajor(rank)});
}

}  // namespace netparity::onednn
