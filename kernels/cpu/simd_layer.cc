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
  const int64_t rank = node.output().rank();
  if (rank > 4) return std::nullopt;
  // A 1-D image is one column of pixels.
  const auto widened = [rank](Ints list, int64_t entry) {
    if (rank == 3) list.push_back(entry);
    return list;
  };
  const Shape x = widened(node.input(0).shape(), 1);
  const Shape w = widened(node.input(1).shape(), 1);
  const Shape y = widened(node.output().shape(), 1);
  const Window window = {widened(op.window.strides, 1), widened(op.window.dilations, 1),
                         widened(op.window.pads_begin, 0)};
  const bool is_depthwise = op.groups > 1 && op.groups == x[1] && op.groups == y[1];
  if ((op.groups > 1 && !is_depthwise) || window.dilations != Ints{1, 1}) return std::nullopt;
  SimdLayer layer = {{x[0], x[1], x[2], x[3], y[1], y[2], y[3], w[2], w[3], window.strides[0],
                      window.strides[1], window.pads_begin[0], window.pads_begin[1]},
                     PackerFor(weights, w[0], w[1] * w[2] * w[3], w[2] * w[3]),
                     Layout::ChannelsLast(rank),
                     op.has_bias ? std::optional(2) : std::nullopt};
  layer.is_depthwise = is_depthwise;
  const bool is_pointwise = layer.problem.taps() == 1 && window.strides == Ints{1, 1} &&
                            SpatialExtents(x) == SpatialExtents(y);
  if (is_pointwise) {
    const int64_t rows = layer.problem.out_pixels();
    layer.problem = {
        .in_channels = x[1], .in_height = rows, .out_channels = y[1], .out_height = rows};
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

}  // namespace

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
    activation.loop = simd::StepLoopFor(*last, SimdWidth());
    return activation.loop != nullptr;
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
  Kernel kernel{.name = std::move(name),
                .input_layouts = {layer.layout, std::nullopt},
                .output_layouts = {layer.layout},
                .scratch_bytes = convolution->scratch_bytes(),
                // The factor is read last, and may be the addend itself.
                .may_overwrite = layer.factor ? std::nullopt : layer.addend};
  if (layer.bias) kernel.input_layouts.emplace_back(Layout::RowMajor(1));
  if (layer.addend) kernel.input_layouts.emplace_back(layer.layout);
  if (layer.factor) kernel.input_layouts.emplace_back(layer.layout);
  kernel.bind = [convolution = std::move(convolution), bias = layer.bias, factor = layer.factor,
                 addend = layer.addend](const Buffers& buffers) -> BoundKernel {
    const auto input = [&](std::optional<size_t> index) {
      return index ? FloatInput(buffers, *index) : nullptr;
    };
    return [convolution, scratch = buffers.scratch,
            data = simd::ConvData{input(0), input(bias), input(addend), FloatOutput(buffers), false,
                                  input(factor)}](Data known) mutable {
      data.finite = known == Data::kFinite;
      convolution->Run(data, scratch);
    };
  };
  return kernel;
}

}  // namespace netparity::cpu
