#include "kernels/onednn/winograd_conv.h"

#include <memory>

#include "kernels/onednn/instruction_set.h"
#include "kernels/onednn/primitive.h"
#include "kernels/simd/winograd.h"

namespace netparity::onednn {
namespace {

// None unless the post-ops are a sum, a relu or clip, or both in that order.
std::optional<simd::ConvProblem> ToProblem(const Conv& op, const Node& node) {
  const Shape& x = node.input(0).shape();
  const Shape& y = node.output().shape();
  const Ints ones = {1, 1};
  if (SpatialExtents(node.input(1).shape()) != Ints{3, 3} || op.groups != 1 ||
      op.window.strides != ones || op.window.dilations != ones) {
    return std::nullopt;
  }
  simd::ConvProblem problem = {
      x[0], x[1], x[2], x[3], y[1], y[2], y[3], op.window.pads_begin[0], op.window.pads_begin[1]};
  std::span steps = op.post_ops.steps;
  if (!steps.empty() && steps[0] == PostOps::Step(Binary{BinaryKind::kAdd}) &&
      node.inputs().back().shape() == y) {
    steps = steps.subspan(1);
  }
  if (steps.empty()) return problem;
  const auto* last = steps.size() == 1 ? std::get_if<Unary>(steps.data()) : nullptr;
  if (last == nullptr || (last->kind != UnaryKind::kRelu && last->kind != UnaryKind::kClip)) {
    return std::nullopt;
  }
  problem.low = last->kind == UnaryKind::kClip ? last->alpha : 0;
  problem.high = last->kind == UnaryKind::kClip ? last->beta : INFINITY;
  return problem;
}

// With scratch of its own, which the plan did not reserve.
BoundKernel BindLate(const Kernel& kernel, Buffers buffers) {
  Tensor scratch = AllocateBytes(kernel.scratch_bytes);
  buffers.scratch = scratch.mutable_data();
  return [scratch, run = kernel.bind(buffers)](Data data) { run(data); };
}

}  // namespace

std::optional<Kernel> PrepareWinograd(const Conv& op, const Node& node, Operands operands,
                                      std::function<Kernel()> prepare_direct) {
  const std::optional<Tensor>& weights = operands[1].constant;
  const std::optional<simd::ConvProblem> problem = ToProblem(op, node);
  if (!weights || !problem || !simd::WinogradConv::Suits(*problem) || !HasInstructionSet("avx2")) {
    return std::nullopt;
  }
  const auto conv =
      std::make_shared<const simd::WinogradConv>(*problem, weights->values<float>(), SimdWidth());

  const Layout layout = Layout::ChannelsLast(4);
  Kernel kernel{.name = SimdKernelName("winograd"),
                .input_layouts = {layout, std::nullopt},
                .output_layouts = {layout},
                .scratch_bytes = conv->scratch_bytes()};
  if (op.has_bias) kernel.input_layouts.emplace_back(Layout::RowMajor(1));
  if (op.post_ops.operand_count() == 1) {
    kernel.may_overwrite = kernel.input_layouts.size();
    kernel.input_layouts.emplace_back(layout);
  }
  kernel.bind = [conv, has_bias = op.has_bias, addend = kernel.may_overwrite,
                 prepare_direct =
                     std::move(prepare_direct)](const Buffers& buffers) -> BoundKernel {
    const simd::ConvData data = {
        FloatInput(buffers, 0), has_bias ? FloatInput(buffers, 2) : nullptr,
        addend ? FloatInput(buffers, *addend) : nullptr, FloatOutput(buffers)};
    return [conv, data, buffers, prepare_direct, direct = BoundKernel()](Data known) mutable {
      if (known == Data::kFinite) {
        conv->Run(data, buffers.scratch);
        return;
      }
      if (!direct) direct = BindLate(prepare_direct(), buffers);
      direct(known);
    };
  };
  return kernel;
}

}  // namespace netparity::onednn
