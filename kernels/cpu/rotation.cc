#include "kernels/cpu/kernels.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/simd/lines.h"

namespace netparity::cpu {

Kernel Prepare(const Rotation& /*op*/, const Node& node, Operands operands) {
  const Shape& shape = node.output().shape();
  const Shape& table = node.input(1).shape();
  const Layout layout = WithRows(operands[0].layout);
  const Layout table_layout = Layout::RowMajor(std::ssize(table));
  Shape rows = shape;
  rows.back() = 1;
  const StridedLoop loop(
      rows, layout,
      {layout.Strides(shape), BroadcastStrides(table, table_layout, std::ssize(shape))});
  const int64_t half = shape.back() / 2;
  return LoopKernel(SimdKernelName("rotation"), {layout, table_layout, table_layout}, {layout},
                    [loop, half, offset = table.back() - half,
                     rotate = simd::LineKernelsFor(SimdWidth()).rotate](const Buffers& buffers) {
                      loop.ForEachElement([&](const StridedLoop::Offsets& at) {
                        rotate(FloatInput(buffers, 0) + at[0], half, FloatInput(buffers, 1) + at[1],
                               FloatInput(buffers, 2) + at[1], offset,
                               FloatOutput(buffers) + at[0]);
                      });
                    });
}

}  // namespace netparity::cpu
