// A layer with dequantised weights => one that keeps them as codes. If its input has just been
// quantised too, it is an IntegerLayer, and otherwise a BlockedLinear.

#include <algorithm>

#include "graph/analysis/codes.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

struct Weights {
  const Node* dequantize;
  // Whether the codes are [in, out].
  bool is_transposed;

  const Dequantize& op() const { return dequantize->As<Dequantize>(); }
  int64_t out_axis() const { return is_transposed ? 1 : 0; }
  const Shape& shape() const { return dequantize->output().shape(); }
  int64_t outs() const { return shape()[out_axis()]; }

  // Of the scale or the zero point.
  bool GoesByOutput(size_t input) const {
    const Value entries = dequantize->input(input);
    const int64_t axis = out_axis() - (std::ssize(shape()) - entries.rank());
    return entries.type().element_count() == (axis >= 0 ? entries.shape()[axis] : 1);
  }
  bool GoByOutput() const { return GoesByOutput(1) && GoesByOutput(2); }

  Value OutFirst(Builder& b, Value matrix) const {
    return is_transposed ? b.Transposed(matrix, {1, 0}) : matrix;
  }
  Value ForEachOutput(Builder& b, size_t input) const {
    const Value entries = dequantize->input(input);
    return b.Expanded(b.Reshaped(entries, {entries.type().element_count()}), {outs()});
  }
  Value ForEachBlock(Builder& b, size_t input, int64_t blocks) const {
    const Value entries = dequantize->input(input);
    return b.Expanded(GoesByOutput(input) ? b.Reshaped(ForEachOutput(b, input), {outs(), 1})
                                          : OutFirst(b, entries),
                      {outs(), blocks});
  }
};

std::optional<Weights> WeightsOf(const Node& layer) {
  Value value = layer.input(1);
  if (!value.is_constant() || value.dtype() != DType::kF32 || value.type().element_count() == 0)
    return std::nullopt;
  bool is_transposed = false;
  if (const auto* product = std::get_if<MatMul>(&layer.op())) {
    if (value.rank() != 2 || product->transpose_a) return std::nullopt;
    is_transposed = !product->transpose_b;
  }
  for (; value.producer().op() == Op(Transpose{{1, 0}}); value = value.producer().input(0))
    is_transposed = !is_transposed;
  return value.producer().Is<Dequantize>()
             ? std::optional(Weights{&value.producer(), is_transposed})
             : std::nullopt;
}

// The kernels add a tensor of the result's shape, and then apply one activation. That of a
// BlockedLinear then multiplies by another.
bool AreSimple(const Node& layer, bool may_multiply) {
  using enum UnaryKind;
  const PostOps& post_ops = *PostOpsOf(layer.op());
  std::span steps = post_ops.steps;
  const std::span operands = std::span(layer.inputs()).last(post_ops.operand_count());
  if (!std::ranges::all_of(operands, [&](Value x) { return x.shape() == layer.output().shape(); }))
    return false;
  if (!steps.empty() && steps.front() == PostOps::Step(Binary{BinaryKind::kAdd}))
    steps = steps.subspan(1);
  if (may_multiply && !steps.empty() && steps.back() == PostOps::Step(Binary{BinaryKind::kMul}))
    steps = steps.first(steps.size() - 1);
  const auto* last = steps.size() == 1 ? std::get_if<Unary>(steps.data()) : nullptr;
  constexpr std::array kKinds = {kRelu, kClip, kSigmoid,   kTanh,
                                 kSilu, kGelu, kHardSwish, kSoftplus};
  return steps.empty() || (last != nullptr && std::ranges::count(kKinds, last->kind) > 0);
}

// The Quantize of the layer's input, behind reshapes, if it has one scale and at most 8 bits.
const Node* QuantizeBefore(const Node& layer) {
  Value x = layer.input(0);
  while (x.producer().Is<Reshape>()) x = x.producer().input(0);
  const Node* node = UndoneQuantize(x.producer());
  const bool suits = node != nullptr && node->input(1).rank() + node->input(2).rank() == 0 &&
                     TraitsOf(node->As<Quantize>().to).bits <= 8;
  return suits ? node : nullptr;
}

// The layer's own post-ops come back as nodes if the kernels cannot do them.
Value EmitWithSteps(Builder& b, const Node& layer, Values operands,
                    const std::function<Op(bool has_bias, const PostOps&)>& make) {
  const PostOps& post_ops = *PostOpsOf(layer.op());
  auto extra = layer.inputs().end() - post_ops.operand_count();
  const bool has_bias = extra - layer.inputs().begin() > 2;
  const bool are_simple = AreSimple(layer, IsOneOf<BlockedLinear>(make(has_bias, {})));
  operands.insert(operands.end(), layer.inputs().begin() + 2,
                  are_simple ? layer.inputs().end() : extra);
  Value y = b.Emit(make(has_bias, are_simple ? post_ops : PostOps()), operands);
  for (size_t i = 0; !are_simple && i < post_ops.steps.size(); ++i) {
    const auto* unary = std::get_if<Unary>(&post_ops.steps[i]);
    y = unary != nullptr ? b.Emit(*unary, {y})
                         : b.Emit(std::get<Binary>(post_ops.steps[i]), {y, *extra++});
  }
  return y;
}

Outcome AsIntegerLayer(const Node& layer, const Weights& weights, const Node& quantize) {
  const Window window = layer.Is<Conv>() ? layer.As<Conv>().window : Window();
  return Replace({&layer}, [=, &layer, &quantize](Builder& b) {
    const Values operands = {b.Reshaped(quantize.input(0), layer.input(0).shape()),
                             quantize.input(1),
                             quantize.input(2),
                             weights.OutFirst(b, weights.dequantize->input(0)),
                             weights.ForEachOutput(b, 1),
                             weights.ForEachOutput(b, 2)};
    return EmitWithSteps(b, layer, operands, [&](bool has_bias, const PostOps& steps) {
      return IntegerLayer{quantize.As<Quantize>().to,
                          weights.op().from,
                          window.strides,
                          window.pads_begin,
                          window.pads_end,
                          has_bias,
                          steps};
    });
  });
}

Outcome AsBlockedLinear(const Node& layer, const Weights& weights) {
  const int64_t depth = weights.shape()[1 - weights.out_axis()];
  const Dequantize& op = weights.op();
  const bool is_whole = weights.GoByOutput() && (op.block == 1 || op.axis != weights.out_axis());
  if (!is_whole && (op.block % 8 != 0 || op.axis == weights.out_axis()))
    return Declined("the blocks do not run along the sums, in multiples of 8");
  const int64_t block = is_whole ? depth + 1 : op.block;
  return Replace({&layer}, [=, &layer](Builder& b) {
    const int64_t blocks = ((depth - 1) / block) + 1;
    const Values operands = {layer.input(0), weights.OutFirst(b, weights.dequantize->input(0)),
                             weights.ForEachBlock(b, 1, blocks),
                             weights.ForEachBlock(b, 2, blocks)};
    return EmitWithSteps(b, layer, operands, [&](bool has_bias, const PostOps& steps) {
      return BlockedLinear{weights.op().from, block, has_bias, steps};
    });
  });
}

Outcome FuseQuantizedLayer(const Node& root) {
  // Beyond so many terms, a sum may not fit 32 bits.
  constexpr int64_t kMostTerms = INT32_MAX / (255 * 255);
  if (!IsOneOf<Conv, Linear, MatMul>(root.op())) return NoMatch();
  const std::optional<Weights> weights = WeightsOf(root);
  if (!weights) return NoMatch();
  if (TraitsOf(weights->op().from).bits > 8) return Declined("the weights have more than 8 bits");
  const Node* quantize = QuantizeBefore(root);
  const bool sums_integers = quantize != nullptr && weights->op().block == 1 &&
                             weights->GoByOutput() &&
                             weights->dequantize->input(2).dtype() == DType::kI32 &&
                             ElementCount(weights->shape()) / weights->outs() <= kMostTerms;
  if (const auto* conv = std::get_if<Conv>(&root.op())) {
    if (!sums_integers)
      return Declined("the convolution's sums are not of 8-bit codes with one scale");
    if (conv->groups > 1 || conv->window.dilations != Ints{1, 1})
      return Declined("the convolution is grouped, dilated, or not of images");
  }
  return sums_integers ? AsIntegerLayer(root, *weights, *quantize)
                       : AsBlockedLinear(root, *weights);
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "FuseQuantizedLayer",
     .description = "keeps a layer's quantised weights as codes, and sums in integers where it can",
     .backend = "onednn",
     .run = ApplyEverywhere(FuseQuantizedLayer)});

}  // namespace
}  // namespace netparity
