#include <algorithm>
#include <cmath>

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"

namespace netparity::onednn {
namespace {

using dnnl::normalization_flags;

// Any rank as [batch, channels, pixels, 1] channels-last, the form that oneDNN's fast kernels take.
Desc DescribeAsImage(const TensorType& x) {
  return Describe({x.shape[0], x.shape[1], ElementCount(x.shape, 2, x.rank()), 1},
                  Layout::ChannelsLast(4));
}

normalization_flags ScaleAndShift() {
  return normalization_flags::use_scale | normalization_flags::use_shift;
}

// For the operands (x, scale, bias).
Primitive NormPrimitive(const dnnl::primitive_desc& description) {
  return Primitive(description)
      .Input(DNNL_ARG_SRC, 0)
      .Input(DNNL_ARG_SCALE, 1)
      .Input(DNNL_ARG_SHIFT, 2)
      .Output(DNNL_ARG_DST, 0);
}

Kernel ScaledNorm(const dnnl::primitive_desc& description, const Layout& layout, float epsilon) {
  Kernel kernel = NormPrimitive(description)
                      .ToKernel({layout, Layout::RowMajor(1), Layout::RowMajor(1)}, {layout});
  kernel.keeps_finite = epsilon > 0;
  return kernel;
}

// A row that holds NaN or +infinity, or only -infinity, is all NaN in the reference.
void RepairSoftmax(const Shape& shape, const Buffers& buffers) {
  const int64_t length = shape[1];
  const int64_t stride = shape[2];
  for (int64_t row = 0; row < shape[0] * stride; ++row) {
    const int64_t start = (row / stride * length * stride) + (row % stride);
    const float* x = FloatInput(buffers, 0) + start;
    float largest = -INFINITY;
    for (int64_t i = 0; i < length; ++i) {
      if (x[i * stride] > largest || std::isnan(x[i * stride])) largest = x[i * stride];
    }
    if (std::isfinite(largest)) continue;
    for (int64_t i = 0; i < length; ++i) FloatOutput(buffers)[start + (i * stride)] = NAN;
  }
}

}  // namespace

Kernel Prepare(const GroupNorm& op, const Node& node, Operands /*operands*/) {
  const Desc x = DescribeAsImage(node.input(0).type());
  return ScaledNorm(dnnl::group_normalization_forward::primitive_desc(
                        Engine(), dnnl::prop_kind::forward_inference, x, x, op.groups, op.epsilon,
                        ScaleAndShift(), Attributes()),
                    Layout::ChannelsLast(node.output().rank()), op.epsilon);
}

Kernel Prepare(const LayerNorm& op, const Node& node, Operands operands) {
  // Any layout will do in which the last axis is innermost.
  const TensorType& type = node.output().type();
  const bool has_rows = operands[0].layout.order.back() == type.rank() - 1;
  const Desc x = DescribeRowMajor({type.element_count() / type.shape.back(), type.shape.back()});
  return ScaledNorm(dnnl::layer_normalization_forward::primitive_desc(
                        Engine(), dnnl::prop_kind::forward_inference, x, x, op.epsilon,
                        ScaleAndShift(), Attributes()),
                    has_rows ? operands[0].layout : Layout::RowMajor(type.rank()), op.epsilon);
}

Support Supports(const Lrn& op, const Node& /*node*/) {
  return op.size % 2 == 1 ? Support::Yes() : Support::No("oneDNN's LRN window is always odd");
}

Kernel Prepare(const Lrn& op, const Node& node, Operands /*operands*/) {
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  const Desc x = DescribeAsImage(node.input(0).type());
  const dnnl::lrn_forward::primitive_desc description(
      Engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::lrn_across_channels, x, x,
      op.size, op.alpha, op.beta, op.bias, Attributes());
  Kernel kernel = Primitive(description)
                      .Input(DNNL_ARG_SRC, 0)
                      .Output(DNNL_ARG_DST, 0)
                      .ToKernel({layout}, {layout});
  kernel.keeps_finite = op.bias > 0 && op.alpha >= 0;
  return kernel;
}

Kernel Prepare(const Softmax& op, const Node& node, Operands operands) {
  // In any layout, memory is [outer, axis, inner].
  const TensorType& type = node.output().type();
  const Layout& layout = operands[0].layout;
  const int64_t length = type.shape[op.axis];
  const int64_t inner = layout.Strides(type.shape)[op.axis];
  const Shape shape = {type.element_count() / (length * inner), length, inner};
  const Desc x = DescribeRowMajor(inner == 1 ? Shape{shape[0], length} : shape);
  const dnnl::softmax_forward::primitive_desc description(
      Engine(), dnnl::prop_kind::forward_inference,
      op.log ? dnnl::algorithm::softmax_log : dnnl::algorithm::softmax_accurate, x, x,
      /*axis=*/1, Attributes());
  return WithRepair(Primitive(description)
                        .Input(DNNL_ARG_SRC, 0)
                        .Output(DNNL_ARG_DST, 0)
                        .ToKernel({layout}, {layout}),
                    std::bind_front(RepairSoftmax, shape));
}

}  // namespace netparity::onednn
