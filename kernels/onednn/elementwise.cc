#include <array>

#include "kernels/loops/strided_loop.h"
#include "kernels/onednn/algorithms.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/plain/kernels.h"
#include "kernels/plain/scalar_math.h"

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

std::optional<Kernel> Prepare(const Unary& op, const Node& node, Operands operands) {
  const std::optional<Eltwise> eltwise = ToEltwise(op);
  if (!eltwise) return std::nullopt;
  const Layout& layout = operands[0].layout;
  const Desc flat = DescribeRowMajor({node.output().type().element_count()});
  const dnnl::eltwise_forward::primitive_desc description(
      Engine(), dnnl::prop_kind::forward_inference, eltwise->algorithm, flat, flat, eltwise->alpha,
      eltwise->beta, Attributes());
  // oneDNN leaves NaN to its caller: its relu turns it into 0.
  Kernel kernel = WithCarefulPath(Primitive(description)
                                      .Input(DNNL_ARG_SRC, 0)
                                      .Output(DNNL_ARG_DST, 0)
                                      .ToKernel({layout}, {layout}),
                                  AsLoop(plain::Prepare(op, node, operands)));
  kernel.may_overwrite = 0;
  kernel.keeps_finite = plain::KeepsFinite(op);
  return kernel;
}

std::optional<Kernel> Prepare(const Binary& op, const Node& node, Operands operands) {
  if (!ToAlgorithm(op)) return std::nullopt;
  const TensorType& result = node.output().type();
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
  if (SpeedOf(kernel.name) == Speed::kScalar) return std::nullopt;
  if (is_full(first)) kernel.may_overwrite = first;
  kernel.keeps_finite = plain::KeepsFinite(op);
  return kernel;
}

std::optional<Kernel> PrepareReorder(const TensorType& type, const Layout& from, const Layout& to) {
  if (type.dtype != DType::kF32 || type.rank() >= DNNL_MAX_NDIMS) return std::nullopt;
  const dnnl::reorder::primitive_desc description(Engine(), Describe(type.shape, from), Engine(),
                                                  Describe(type.shape, to), Attributes());
  return Primitive(description)
      .Input(DNNL_ARG_FROM, 0)
      .Output(DNNL_ARG_TO, 0)
      .ToKernel({from}, {to});
}

}  // namespace netparity::onednn
