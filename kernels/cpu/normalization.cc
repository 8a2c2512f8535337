// Operators that normalise along one axis.

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/moments.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/simd/channelwise.h"
#include "kernels/simd/lines.h"

namespace netparity::cpu {

Kernel Prepare(const LayerNorm& op, const Node& node, Operands operands) {
  const TensorType& type = node.output().type();
  const Layout layout = WithRows(operands[0].layout);
  const int64_t length = type.shape.back();
  const auto run = [op, length, rows = type.element_count() / length,
                    sum = simd::ChannelKernelsFor(SimdWidth()).sum,
                    standardize =
                        simd::LineKernelsFor(SimdWidth()).standardize](const Buffers& buffers) {
    ParallelFor(rows, length, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const float* x = FloatInput(buffers, 0) + (row * length);
        double total = 0;
        double product = 0;
        sum({1, length, 0, 1, 0, 1}, x, x, {x, &total, &product});
        const Moments moments(total, product, x[0], 1 / static_cast<double>(length));
        standardize(x, length, moments.Standardization(op.epsilon), FloatInput(buffers, 1),
                    FloatInput(buffers, 2), FloatOutput(buffers) + (row * length));
      }
    });
  };
  Kernel kernel = LoopKernel(SimdKernelName("layer_norm"),
                             {layout, Layout::RowMajor(1), Layout::RowMajor(1)}, {layout}, run);
  kernel.may_overwrite = 0;
  kernel.keeps_finite = op.epsilon > 0;
  return kernel;
}

Kernel Prepare(const RmsNorm& op, const Node& node, Operands operands) {
  const TensorType& type = node.output().type();
  const Layout layout = WithRows(operands[0].layout);
  const int64_t length = type.shape.back();
  const auto run = [op, length, rows = type.element_count() / length,
                    normalize =
                        simd::LineKernelsFor(SimdWidth()).normalize](const Buffers& buffers) {
    ParallelFor(rows, length, [&](int64_t begin, int64_t end) {
      for (int64_t start = begin * length; start < end * length; start += length)
        normalize(FloatInput(buffers, 0) + start, length, op.epsilon, FloatInput(buffers, 1),
                  FloatOutput(buffers) + start);
    });
  };
  Kernel kernel =
      LoopKernel(SimdKernelName("rms_norm"), {layout, Layout::RowMajor(1)}, {layout}, run);
  kernel.may_overwrite = 0;
  kernel.keeps_finite = op.epsilon > 0;
  return kernel;
}

Kernel Prepare(const Softmax& op, const Node& node, Operands operands) {
  // In any layout, memory is [outer, axis, inner].
  const TensorType& type = node.output().type();
  const Layout& layout = operands[0].layout;
  const int64_t length = type.shape[op.axis];
  const int64_t inner = layout.Strides(type.shape)[op.axis];
  const auto run = [op, length, inner, lines = type.element_count() / length,
                    simd = &simd::LineKernelsFor(SimdWidth())](const Buffers& buffers) {
    ParallelFor(lines, length, [&](int64_t begin, int64_t end) {
      const float* x = FloatInput(buffers, 0);
      float* result = FloatOutput(buffers);
      if (inner == 1) {
        simd->softmax_of_rows(x + (begin * length), end - begin, length, op.log,
                              result + (begin * length));
        return;
      }
      while (begin < end) {
        const int64_t start = (begin / inner * length * inner) + (begin % inner);
        const int64_t columns = std::min(end - begin, inner - (begin % inner));
        simd->softmax_of_columns(x + start, columns, length, inner, op.log, result + start);
        begin += columns;
      }
    });
  };
  Kernel kernel = LoopKernel(SimdKernelName("softmax"), {layout}, {layout}, run);
  kernel.may_overwrite = 0;
  return kernel;
}

}  // namespace netparity::cpu
