#include "kernels/simd/attention.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"

namespace netparity::cpu {
namespace {

enum InputIndex : std::uint8_t { kQ, kK, kV, kScale, kMask };

// A stack of matrices, one for each head.
struct Stack {
  Stack(const Shape& shape, const Layout& layout, const Shape& heads) {
    const Ints strides = BroadcastStrides(shape, layout, std::ssize(heads) + 2);
    matrix = {strides[heads.size()], strides.back()};
    for (int64_t head = 0; head < ElementCount(heads); ++head)
      starts.push_back(Offset(Coordinates(head, heads), {strides.begin(), strides.end() - 2}));
  }

  simd::MatrixStrides matrix;
  Ints starts;
};

}  // namespace

std::optional<Kernel> Prepare(const Attention& op, const Node& node, Operands operands) {
  // The kernel has 32-bit offsets.
  const auto is_huge = [](Value value) { return value.type().element_count() > INT32_MAX; };
  if (std::ranges::any_of(node.inputs(), is_huge)) return std::nullopt;
  const Shape& shape = node.output().shape();
  const Shape heads(shape.begin(), shape.end() - 2);
  const auto stack = [&](size_t input) {
    return Stack(node.input(input).shape(), operands[input].layout, heads);
  };
  const Stack q = stack(kQ);
  const Stack k = stack(kK);
  const Stack v = stack(kV);
  const Stack mask = stack(op.has_mask ? kMask : kScale);
  // In the layout of q, merging the heads again is a view.
  const Stack result(shape, operands[kQ].layout, heads);
  const simd::AttentionProblem problem = {shape[heads.size()],
                                          node.input(kK).shape().back(),
                                          node.input(kQ).shape().back(),
                                          shape.back(),
                                          q.matrix,

                                          mask.matrix,
                                          result.matrix,
                                          op.nan_to_zero};

  const simd::VectorWidth width = SimdWidth();
  const int64_t block = simd::AttentionBlock(width);
  const int64_t blocks = (problem.queries + block - 1) / block;
  const int64_t floats = simd::AttentionScratchFloats(problem, width);
  const int threads = ThreadLimit();
  std::vector<std::optional<Layout>> layouts;
  for (const Operand& operand : operands) layouts.emplace_back(operand.layout);
  const auto attend = [=](bool finite, const Buffers& buffers) {
    ParallelForEach(std::ssize(q.starts) * blocks, threads, [&](int64_t item, int thread) {
      const int64_t h = item / blocks;
      const simd::KeyRun run = {problem.keys,
                                FloatInput(buffers, kK) + k.starts[h],
                                FloatInput(buffers, kV) + v.starts[h],
                                op.has_mask ? FloatInput(buffers, kMask) + mask.starts[h] : nullptr,
                                k.matrix,
                                v.matrix};
      const simd::AttentionHead head = {FloatInput(buffers, kQ) + q.starts[h],
                                        {run},
                                        FloatOutput(buffers) + result.starts[h],
                                        *FloatInput(buffers, kScale),
                                        finite};
      simd::RunAttentionBlock(problem, head, item % blocks * block,
                              static_cast<float*>(buffers.scratch) + (thread * floats), width);
    });
  };
  Kernel kernel = WithCarefulPath(LoopKernel(SimdKernelName("attention"), layouts,
                                             {operands[kQ].layout}, std::bind_front(attend, true)),
                                  std::bind_front(attend, false));
  kernel.scratch_bytes = threads * floats * sizeof(float);
  return kernel;
}

}  // namespace netparity::cpu
