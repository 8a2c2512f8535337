#include <cmath>

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/plain/kernels.h"

namespace netparity::onednn {
namespace {

// oneDNN adds a window's values one by one in float32. Up to here that keeps six digits.
constexpr int64_t kMostTermsInFloat32 = 32;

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

// Runs the loop instead of the kernel if any of the `count` values of input 0 is larger.
Kernel WithLoopBeyond(float largest, int64_t count, Kernel kernel, const Loop& loop) {
  kernel.bind = [=, bind = std::move(kernel.bind)](const Buffers& buffers) -> BoundKernel {
    return [=, run = bind(buffers)](Data data) {
      const float* x = FloatInput(buffers, 0);
      // With no early exit, the compiler makes vectors of it.
      int32_t beyond = 0;
      for (int64_t i = 0; i < count; ++i) beyond |= static_cast<int32_t>(std::abs(x[i]) > largest);
      if (beyond == 0) {
        run(data);
      } else {
        loop(buffers);
      }
    };
  };
  return kernel;
}

}  // namespace

std::optional<Kernel> Prepare(const Pool& op, const Node& node, Operands operands) {
  if (op.kind == PoolKind::kAverage && ElementCount(op.kernel) > kMostTermsInFloat32)
    return std::nullopt;
  // It refuses a dilation that is wider than the image.
  const dnnl::pooling_forward::primitive_desc description = DescribePool(op, node);
  if (!description) return std::nullopt;
  const Layout layout = Layout::ChannelsLast(node.output().rank());
  Kernel kernel = Primitive(description)
                      .Input(DNNL_ARG_SRC, 0)
                      .Output(DNNL_ARG_DST, 0)
                      .ToKernel({layout}, {layout});
  if (op.kind != PoolKind::kMax) return kernel;
  // oneDNN skips NaN, and gives the lowest finite value for a window of -infinity.
  return WithCarefulPath(std::move(kernel), AsLoop(plain::Prepare(op, node, operands)));
}

std::optional<Kernel> Prepare(const Lrn& op, const Node& node, Operands operands) {
  // oneDNN's window is always odd.
  if (op.size % 2 == 0 || op.size > kMostTermsInFloat32) return std::nullopt;
  const TensorType& type = node.output().type();
  const Layout layout = Layout::ChannelsLast(type.rank());
  // Any rank as an image, the form that oneDNN's fast kernels take.
  const Desc x =
      Describe({type.shape[0], type.shape[1], ElementCount(type.shape, 2, type.rank()), 1},
               Layout::ChannelsLast(4));
  Kernel kernel = Primitive(dnnl::lrn_forward::primitive_desc(
                                Engine(), dnnl::prop_kind::forward_inference,
                                dnnl::algorithm::lrn_across_channels, x, x, op.size, op.alpha,
                                op.beta, op.bias, Attributes()))
                      .Input(DNNL_ARG_SRC, 0)
                      .Output(DNNL_ARG_DST, 0)
                      .ToKernel({layout}, {layout});
  kernel.keeps_finite = op.bias > 0 && op.alpha >= 0;
  // For a power of 0.75, oneDNN cubes the base, which overflows long before the result would.
  constexpr float kLargestBase = 1e12F;
  return WithLoopBeyond(std::sqrt(kLargestBase / std::abs(op.alpha)), type.element_count(),
                        std::move(kernel), AsLoop(plain::Prepare(op, node, operands)));
}

}  // namespace netparity::onednn
