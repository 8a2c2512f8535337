#include <algorithm>
#include <numeric>

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/onednn/strided_loop.h"

namespace netparity::onednn {
namespace {

Kernel View(const Layout& in, const Layout& out) {
  return {.name = "view", .input_layouts = {in}, .output_layouts = {out}};
}

// Reads the input from `start` on with `strides`, which oneDNN's reorder cannot do if they are
// negative, zero or uneven.
Kernel StridedCopy(const Shape& shape, const Layout& in, const Layout& out, int64_t start,
                   const Ints& strides) {
  const StridedLoop loop(shape, out, {out.Strides(shape), strides});
  return LoopKernel("loop:copy", {in}, {out}, [loop, start](const Buffers& buffers) {
    const int64_t stride = loop.inner().strides[1];
    loop.ForEachRun([&](const StridedLoop::Offsets& at, int64_t length) {
      float* to = FloatOutput(buffers) + at[0];
      const float* from = FloatInput(buffers, 0) + start + at[1];
      if (stride == 1) {
        std::copy_n(from, length, to);
      } else {
        for (int64_t i = 0; i < length; ++i) to[i] = from[i * stride];
      }
    });
  });
}

}  // namespace

Kernel Prepare(const Identity& /*op*/, const Node& /*node*/, Operands operands) {
  return View(operands[0].layout, operands[0].layout);
}

Kernel Prepare(const Reshape& op, const Node& node, Operands operands) {
  const Layout& offered = operands[0].layout;
  if (const std::optional<Layout> kept = offered.AfterReshape(node.input(0).shape(), op.shape)) {
    return View(offered, *kept);
  }
  return View(Layout::RowMajor(node.input(0).rank()), Layout::RowMajor(node.output().rank()));
}

Kernel Prepare(const Transpose& op, const Node& /*node*/, Operands operands) {
  return View(operands[0].layout, operands[0].layout.AfterTranspose(op.order));
}

Kernel Prepare(const Concat& op, const Node& node, Operands operands) {
  // The largest operand keeps its layout. In memory each one is then [outer, its own run].
  const auto size = [](Value value) {
    return value.is_constant() ? 0 : value.type().element_count();
  };
  const size_t largest = std::ranges::max_element(node.inputs(), {}, size) - node.inputs().begin();
  const Layout& layout = operands[largest].layout;
  const TensorType& result = node.output().type();
  const int64_t inner = layout.Strides(result.shape)[op.axis];
  const int64_t outer = result.element_count() / (result.shape[op.axis] * inner);

  std::vector<Desc> parts;
  std::vector<size_t> inputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    const int64_t extent = node.input(i).shape()[op.axis];
    if (extent == 0) continue;
    parts.push_back(DescribeRowMajor({outer, extent * inner}));
    inputs.push_back(i);
  }
  const Desc whole = DescribeRowMajor({outer, result.shape[op.axis] * inner});
  Primitive primitive(dnnl::concat::primitive_desc(Engine(), whole, 1, parts, Attributes()));
  for (size_t part = 0; part < parts.size(); ++part) {
    primitive.Input(DNNL_ARG_MULTIPLE_SRC + static_cast<int>(part), inputs[part]);
  }
  return primitive.Output(DNNL_ARG_DST, 0)
      .ToKernel(std::vector<std::optional<Layout>>(operands.size(), layout), {layout});
}

Kernel Prepare(const Slice& op, const Node& node, Operands operands) {
  const Layout& layout = operands[0].layout;
  Ints strides = layout.Strides(node.input(0).shape());
  const int64_t start =
      std::inner_product(strides.begin(), strides.end(), op.starts.begin(), int64_t{0});
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (op.shape[axis] > 1) strides[axis] *= op.steps[axis];
  }
  return StridedCopy(op.shape, layout, layout, start, strides);
}

Kernel PrepareReorder(const TensorType& type, const Layout& from, const Layout& to) {
  const dnnl::reorder::primitive_desc description(Engine(), Describe(type.shape, from), Engine(),
                                                  Describe(type.shape, to), Attributes());
  return Primitive(description)
      .Input(DNNL_ARG_FROM, 0)
      .Output(DNNL_ARG_TO, 0)
      .ToKernel({from}, {to});
}

}  // namespace netparity::onednn
