#include <array>

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/onednn/scalar_math.h"
#include "kernels/onednn/strided_loop.h"

namespace netparity::onednn {
namespace {

// Describes the loop's tensors 0 and 1 to oneDNN by the fewest axes, which lets it recognise the
// broadcasts that it has fast code for.
dnnl::binary::primitive_desc DescribeBinary(const Binary& op, const StridedLoop& loop) {
  std::array<Shape, 3> shapes;
  for (const StridedLoop::Axis& axis : loop.axes()) {
    for (size_t t = 0; t < 2; ++t) shapes[t].push_back(axis.strides[t] == 0 ? 1 : axis.extent);
    shapes[2].push_back(axis.extent);
  }
  // It expects the first axis to be a batch, which the second operand lacks.
  if (shapes[1] != shapes[2] && shapes[1].front() != 1) {
    for (Shape& shape : shapes) shape.insert(shape.begin(), 1);
  }
  return {Engine(),
          ToAlgorithm(op).value(),
          DescribeRowMajor(shapes[0]),
          DescribeRowMajor(shapes[1]),
          DescribeRowMajor(shapes[2]),
          Attributes()};
}

}  // namespace

Kernel Prepare(const Unary& op, const Node& node, Operands operands) {
  const int64_t count = node.output().type().element_count();
  const Layout& layout = operands[0].layout;
  const auto loop = [op, count](const Buffers& buffers) {
    ApplyToAll(op, FloatInput(buffers, 0), FloatOutput(buffers), count);
  };
  Kernel kernel = LoopKernel("loop:unary", {layout}, {layout}, loop);
  if (const std::optional<Eltwise> eltwise = ToEltwise(op)) {
    const Desc flat = DescribeRowMajor({count});
    const dnnl::eltwise_forward::primitive_desc description(
        Engine(), dnnl::prop_kind::forward_inference, eltwise->algorithm, flat, flat,
        eltwise->alpha, eltwise->beta, Attributes());
    kernel = WithCarefulPath(Primitive(description)
                                 .Input(DNNL_ARG_SRC, 0)
                                 .Output(DNNL_ARG_DST, 0)
                                 .ToKernel({layout}, {layout}),
                             loop);
  }
  kernel.may_overwrite = 0;
  kernel.keeps_finite = KeepsFinite(op);
  return kernel;
}

Kernel Prepare(const Binary& op, const Node& node, Operands operands) {
  const TensorType& result = node.output().type();
  const auto as_formula = [&] { return Prepare(Formula{{{op}}, {0, 1}, {2}}, node, operands); };
  if (op.kind == BinaryKind::kGate) return as_formula();
  if (result.dtype != DType::kF32 || !ToAlgorithm(op)) return PrepareBinaryLoop(op, node, operands);
  const Layout layout = ResultLayout(node, operands);
  const auto is_full = [&](size_t i) {
    return node.input(i).type().element_count() == result.element_count();
  };
  // oneDNN is fast only when it broadcasts its second operand.
  const bool commutes = op.kind == BinaryKind::kAdd || op.kind == BinaryKind::kMul;
  const size_t first = commutes && (!is_full(0) || operands[0].constant) && is_full(1) ? 1 : 0;

  std::vector<std::optional<Layout>> layouts(2);
  std::vector<Ints> strides;
  for (const size_t i : {first, 1 - first}) {
    const Layout own = layout.Trailing(node.input(i).rank());
    strides.push_back(BroadcastStrides(node.input(i).shape(), own, result.rank()));
    layouts[i] = own;
  }
  Kernel kernel = Primitive(DescribeBinary(op, StridedLoop(result.shape, layout, strides)))
                      .Input(DNNL_ARG_SRC_0, first)
                      .Input(DNNL_ARG_SRC_1, 1 - first)
                      .Output(DNNL_ARG_DST, 0)
                      .ToKernel(std::move(layouts), {layout});
  // For other broadcasts oneDNN goes element by element.
  if (kernel.name.starts_with("ref")) return as_formula();
  if (is_full(first)) kernel.may_overwrite = first;
  kernel.keeps_finite = KeepsFinite(op);
  return kernel;
}

Kernel Prepare(const Dropout& op, const Node& node, Operands /*operands*/) {
  const Layout layout = Layout::RowMajor(node.output().rank());
  const size_t count = node.output().type().element_count();
  const auto loop = [op, count](const Buffers& buffers) {
    const std::span mask(static_cast<bool*>(buffers.outputs[1]), count);
    op.FillMask(*static_cast<const int64_t*>(buffers.inputs[1]), mask);
    const float scale = 1 / (1 - op.ratio);
    for (size_t i = 0; i < count; ++i) {
      FloatOutput(buffers)[i] = FloatInput(buffers, 0)[i] * (mask[i] ? scale : 0);
    }
  };
  return LoopKernel("loop:dropout", {layout, Layout::RowMajor(0)}, {layout, layout}, loop);
}

}  // namespace netparity::onednn
