#include "kernels/cpu/activation.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/joins/sketch.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/plain/scalar_math.h"

namespace netparity::cpu {
namespace {

Kernel ActivationKernel(const simd::ActivationLoop& loop, const TensorType& type,
                        const Layout& layout) {
  const auto innermost = std::ranges::find_if(layout.order.rbegin(), layout.order.rend() - 1,
                                              [&](int64_t axis) { return type.shape[axis] > 1; });
  const LineWork::Side side = {type.element_count() / type.shape[*innermost],
                               type.shape[*innermost]};
  const auto run_lines = [loop, floats = side.line_floats](const Buffers& buffers, int64_t first,
                                                           int64_t end) {
    loop.run(loop, FloatInput(buffers, 0) + (first * floats),
             FloatOutput(buffers) + (first * floats), end - first, floats, floats);
  };
  Kernel kernel =
      LoopKernel(SimdKernelName("activation"), {layout}, {layout}, [=](const Buffers& buffers) {
        ParallelFor(side.height, side.line_floats,
                    [&](int64_t first, int64_t end) { run_lines(buffers, first, end); });
      });
  kernel.may_overwrite = 0;
  return WithSketch(
      std::move(kernel),
      {.lines = LineWork{.in = side, .out = side, .run = run_lines}, .activation = loop});
}

}  // namespace

std::optional<KernelChoice> ActivationOfNorm(const Node& node, Operands operands) {
  if (!node.Is<Unary>() || !IsOneOf<BatchNorm, GroupNorm>(node.input(0).producer().op()))
    return std::nullopt;
  const simd::ActivationLoop loop = simd::ActivationLoopFor(node.As<Unary>(), SimdWidth());
  if (!loop) return std::nullopt;
  return KernelChoice{"activation", [=, &node] {
                        Kernel kernel =
                            ActivationKernel(loop, node.output().type(), operands[0].layout);
                        kernel.keeps_finite = plain::KeepsFinite(node.As<Unary>());
                        return kernel;
                      }};
}

}  // namespace netparity::cpu
