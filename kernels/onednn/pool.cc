#include <cmath>

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"

namespace netparity::onednn {
namespace {

// oneDNN skips NaN, and gives the lowest finite value for a window of -infinity.
void CarefulMaxPool(const Pool& op, const Shape& in, const Shape& out, const Buffers& buffers) {
  const Shape in_image = SpatialExtents(in);
  const Shape out_image = SpatialExtents(out);
  const int64_t out_pixels = ElementCount(out_image);
  const int64_t channels = in[1];
  for (int64_t i = 0; i < out[0] * out_pixels; ++i) {
    const float* image =
        FloatInput(buffers, 0) + (i / out_pixels * ElementCount(in_image) * channels);
    const std::span largest(FloatOutput(buffers) + (i * channels), channels);
    std::ranges::fill(largest, -INFINITY);
    const Ints pixel = Coordinates(i % out_pixels, out_image);
    for (int64_t tap = 0; tap < ElementCount(op.kernel); ++tap) {
      const int64_t source = TappedPixel(op.window, in_image, pixel, Coordinates(tap, op.kernel));
      for (int64_t c = 0; source >= 0 && c < channels; ++c) {
        const float value = image[(source * channels) + c];
        if (value > largest[c] || std::isnan(value)) largest[c] = value;
      }
    }
  }
}

// oneDNN refuses padding as wide as the kernel, even where no window reaches it.
Ints ReachedPadsEnd(const Pool& op, const Shape& in, const Shape& out) {
  Ints pads(op.kernel.size());
  for (size_t axis = 0; axis < pads.size(); ++axis) {
    const int64_t last = op.window.Position(axis, out[axis + 2] - 1, op.kernel[axis] - 1);
    pads[axis] = std::max<int64_t>(0, last + 1 - in[axis + 2]);
  }
  return pads;
}

dnnl::algorithm Algorithm(const Pool& op) {
  if (op.kind == PoolKind::kMax) return dnnl::algorithm::pooling_max;
  return op.count_padding ? dnnl::algorithm::pooling_avg_include_padding
                          : dnnl::algorithm::pooling_avg_exclude_padding;
}

// Empty if oneDNN cannot do it.
dnnl::pooling_forward::primitive_desc DescribePool(const Pool& op, const Node& node) {
  const Shape& in = node.input(0).shape();
  const Shape& out = node.output().shape();
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  return {Engine(),
          dnnl::prop_kind::forward_inference,
          Algorithm(op),
          Describe(in, layout),
          Describe(out, layout),
          op.window.strides,
          op.kernel,
          DilationGaps(op.window, op.kernel),
          op.window.pads_begin,
          ReachedPadsEnd(op, in, out),
          Attributes(),
          /*allow_empty=*/true};
}

bool IsWideAverage(const Pool& op) {
  return op.kind == PoolKind::kAverage && ElementCount(op.kernel) > kMostTermsInFloat32;
}

}  // namespace

Support Supports(const Pool& op, const Node& node) {
  const bool is_dense = op.window.dilations == Ints(op.kernel.size(), 1);
  if (is_dense || IsWideAverage(op) || node.output().type().element_count() == 0 ||
      DescribePool(op, node))
    return Support::Yes();
  return Support::No("oneDNN refuses a dilation that is wider than the image");
}

Kernel Prepare(const Pool& op, const Node& node, Operands /*operands*/) {
  if (IsWideAverage(op)) return PrepareWideAverage(op, node);
  const Shape& in = node.input(0).shape();
  const Shape& out = node.output().shape();
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  Kernel kernel = Primitive(DescribePool(op, node))
                      .Input(DNNL_ARG_SRC, 0)
                      .Output(DNNL_ARG_DST, 0)
                      .ToKernel({layout}, {layout});
  if (op.kind != PoolKind::kMax) return kernel;
  return WithCarefulPath(std::move(kernel), std::bind_front(CarefulMaxPool, op, in, out));
}

}  // namespace netparity::onednn
