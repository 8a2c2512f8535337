#include "kernels/cpu/simd_layer.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>

#include "graph/error.h"
#include "kernels/cpu/vector_width.h"

namespace netparity::cpu {

namespace {

simd::Packer PackerFor(const Operand& weights, int64_t outs, int64_t out_stride,
                       int64_t in_stride) {
  return [=](std::string_view format, const auto& pack) {
    // The strides alone do not tell a matrix of one column from its transpose.
    return weights.Packed(fmt::format("{} of {} from {}, {}", format, outs, out_stride, in_stride),
                          [&](const Tensor& values) {
                            return pack({values.values<float>().data(), out_stride, in_stride});
                          });
  };
}

std::optional<SimdLayer> FromConv(const Conv& op, const Node& node, const Operand& weights) {
  const Shape& w = node.input(1).shape();
  const std::optional<simd::ConvProblem> problem = ToProblem(node, SpatialExtents(w), op.window);
  if (!problem) return std::nullopt;
  const simd::ConvProblem& p = *problem;
  SimdLayer layer = {p, PackerFor(weights, w[0], w[1] * p.taps(), p.taps()),
                     Layout::ChannelsLast(node.output().rank()),
                     op.has_bias ? std::optional(2) : std::nullopt};
  layer.is_depthwise = op.groups > 1 && op.groups == p.in_channels && op.groups == p.out_channels;
  if (!layer.is_depthwise) layer.problem.groups = op.groups;
  const bool is_pointwise = layer.problem.is_plain() && p.taps() == 1 &&
                            p.stride_down * p.stride_across == 1 && p.in_height == p.out_height &&
                            p.in_width == p.out_width;
  if (is_pointwise) {
    const int64_t rows = layer.problem.out_pixels();
    layer.problem = {.in_channels = p.in_channels,
                     .in_height = rows,
                     .out_channels = p.out_channels,
                     .out_height = rows};
  }
  return layer;
}

std::optional<SimdLayer> FromProduct(const Node& node, const Operand& weights) {
  const MatMul* product = std::get_if<MatMul>(&node.op());
  if (node.input(1).rank() != 2 || (product != nullptr && product->transpose_a))
    return std::nullopt;
  const int64_t in = node.input(0).shape().back();
  const int64_t out = node.output().shape().back();
  const int64_t rows = node.output().type().element_count() / out;
  const bool in_first = product != nullptr && !product->transpose_b;
  return SimdLayer{
      {.in_channels = in, .in_height = rows, .out_channels = out, .out_height = rows},
      PackerFor(weights, out, in_first ? 1 : in, in_first ? out : 1),
      Layout::RowMajor(node.output().rank()),
      product == nullptr && node.As<Linear>().has_bias ? std::optional(2) : std::nullopt};
}

simd::ConvData DataOf(const SimdLayer& layer, const Buffers& buffers) {
  const auto input = [&](std::optional<size_t> index) {
    return index ? FloatInput(buffers, *index) : nullptr;
  };
  return {input(0),        input(layer.bias),  input(layer.addend), FloatOutput(buffers),
          /*finite=*/true, input(layer.factor)};
}

// Its packer would keep the original weights alive.
SimdLayer WithoutWeights(SimdLayer layer) {
  layer.weights = nullptr;
  return layer;
}

}  // namespace

std::optional<simd::ConvProblem> ToProblem(const Node& node, const Ints& kernel,
                                           const Window& window) {
  const int64_t rank = node.output().rank();
  if (rank > 4 || window.dilations.front() != window.dilations.back()) return std::nullopt;
  // A 1-D image is one column of pixels.
  const auto across = [rank](const Ints& list, int64_t otherwise) {
    return rank == 4 ? list.back() : otherwise;
  };
  const Shape& x = node.input(0).shape();
  const Shape& y = node.output().shape();
  return simd::ConvProblem{x[0],
                           x[1],
                           x[2],
                           across(x, 1),
                           y[1],
                           y[2],
                           across(y, 1),
                           kernel[0],
                           across(kernel, 1),
                           window.strides[0],
                           across(window.strides, 1),
                           window.pads_begin[0],
                           across(window.pads_begin, 0),
                           {},
                           window.dilations[0]};
}

bool TakePostOps(const Node& node, const PostOps& post_ops, SimdLayer& layer) {
  std::span steps = post_ops.steps;
  const auto takes = [&](const PostOps::Step& step, BinaryKind kind, size_t operand) {
    return step == PostOps::Step(Binary{kind}) &&
           node.input(operand).shape() == node.output().shape();
  };
  const size_t end = node.inputs().size();
  if (!steps.empty() && takes(steps.front(), BinaryKind::kAdd, end - post_ops.operand_count())) {
    layer.addend = end - post_ops.operand_count();
    steps = steps.subspan(1);
  }
  if (!steps.empty() && !node.Is<Conv>() && takes(steps.back(), BinaryKind::kMul, end - 1)) {
    layer.factor = end - 1;
    steps = steps.first(steps.size() - 1);
  }
  if (steps.empty()) return true;
  const auto* last = steps.size() == 1 ? std::get_if<Unary>(steps.data()) : nullptr;
  if (last == nullptr || !last->IsActivation()) return false;
  simd::Activation& activation = layer.problem.activation;
  if (last->kind == UnaryKind::kRelu) {
    activation.low = 0;
  } else if (last->kind == UnaryKind::kClip) {
    activation = {last->alpha, last->beta};
  } else {
    activation.loop = simd::ActivationLoopFor(*last, SimdWidth());
    return static_cast<bool>(activation.loop);
  }
  return true;
}

std::optional<SimdLayer> ToSimdLayer(const Node& node, Operands operands) {
  if (!IsOneOf<Conv, Linear, MatMul>(node.op()) || !operands[1].constant) return std::nullopt;
  const Operand& weights = operands[1];
  std::optional<SimdLayer> layer =
      node.Is<Conv>() ? FromConv(node.As<Conv>(), node, weights) : FromProduct(node, weights);
  return layer && TakePostOps(node, *PostOpsOf(node.op()), *layer) ? layer : std::nullopt;
}

Kernel ToKernel(std::string name, const SimdLayer& layer,
                std::shared_ptr<const simd::Convolution> convolution) {
  Kernel kernel{
      .name = std::move(name),
      .input_layouts = {layer.channels_first ? Layout::RowMajor(4) : layer.layout, std::nullopt},
      .output_layouts = {layer.layout},
      .scratch_bytes = convolution->scratch_bytes(),
      // The factor is read last, and may be the addend itself.
      .may_overwrite = layer.factor ? std::nullopt : layer.addend};
  if (layer.bias) kernel.input_layouts.emplace_back(Layout::RowMajor(1));
  if (layer.addend) kernel.input_layouts.emplace_back(layer.layout);
  if (layer.factor) kernel.input_layouts.emplace_back(layer.layout);
  kernel.bind = [convolution = std::move(convolution),
                 roles = WithoutWeights(layer)](const Buffers& buffers) -> BoundKernel {
    return [convolution, scratch = buffers.scratch,
            data = DataOf(roles, buffers)](Data known) mutable {
      data.finite = known == Data::kFinite;
      convolution->Run(data, scratch);
    };
  };
  return kernel;
}

Kernel ToLineKernel(std::string name, const SimdLayer& layer,
                    std::shared_ptr<const simd::LineConvolution> convolution) {
  const simd::ConvProblem& p = layer.problem;
  const int64_t weights = p.taps() * p.out_channels * (layer.is_depthwise ? 1 : p.in_channels);
  LineWork lines = {.images = p.batch,
                    .in = {p.in_height, p.in_width * p.in_channels},
                    .out = {p.out_height, p.out_width * p.out_channels},
                    .reads_lines = !layer.channels_first,
                    .reach = p.kernel_height,
                    .stride = p.stride_down,
                    .pad = p.pad_top,
                    .weight_bytes = weights * sizeof(float),
                    .scratch_bytes = convolution->line_scratch_bytes(),
                    .run = [convolution, roles = WithoutWeights(layer)](
                               const Buffers& buffers, int64_t first, int64_t end) {
                      convolution->RunLines(DataOf(roles, buffers), first, end, buffers.scratch);
                    }};
  return WithSketch(ToKernel(std::move(name), layer, std::move(convolution)),
                    {.lines = std::move(lines)});
}

Kernel ToPartKernel(std::string name, const SimdLayer& layer,
                    std::shared_ptr<const simd::Convolution> convolution) {
  const auto read = [convolution, roles = WithoutWeights(layer)](
                        const Buffers& buffers, std::span<const simd::ImagePart> parts) {
    simd::ConvData data = DataOf(roles, buffers);
    data.parts = parts;
    convolution->Run(data, buffers.scratch);
  };
  return WithSketch(ToKernel(std::move(name), layer, std::move(convolution)), {.read_parts = read});
}

}  // namespace netparity::cpu
