#include "rewrite/fold/affine.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "graph/analysis/codes.h"
#include "kernels/plain/recipe.h"

namespace netparity {
namespace {

bool HasConstantParameters(const Node& node) {
  return std::ranges::all_of(std::span(node.inputs()).subspan(1), &Value::is_constant);
}

Value ScaledWeights(Builder& b, const Node& layer, Value weights, Value factor) {
  if (!layer.Is<ConvTranspose>()) return b.Mul(weights, b.AlongAxis(factor, 0, weights.rank()));
  // These are [groups * in, out, kernel...].
  const int64_t groups = layer.As<ConvTranspose>().groups;
  const Shape& shape = weights.shape();
  const Value grouped = b.Reshaped(
      weights, {groups, shape[0] / groups, shape[1], ElementCount(shape, 2, weights.rank())});
  return b.Reshaped(b.Mul(grouped, b.Reshaped(factor, {groups, 1, shape[1], 1})), shape);
}

// An infinite factor would turn a sum of infinities of both signs into NaN.
bool HasFiniteFactor(const Node& norm) {
  const Tensor variance = plain::EvaluateConstantInFloat64(norm.input(4));
  return AllFinite(plain::EvaluateConstant(norm.input(1))) &&
         std::ranges::all_of(variance.values<double>(),
                             [&](double v) { return v + norm.As<BatchNorm>().epsilon > 0; });
}

}  // namespace

std::optional<int64_t> ChannelAxis(const Node& layer) {
  if (!layer.is_computed() || !IsFloat(layer.output().dtype())) return std::nullopt;
  if (IsOneOf<Conv, ConvTranspose, BatchNorm, GroupNorm>(layer.op())) return 1;
  const bool has_matrix = layer.Is<MatMul>() && !layer.As<MatMul>().transpose_a &&
                          layer.input(1).is_constant() && layer.input(1).rank() == 2;
  if (has_matrix || IsOneOf<Linear, LayerNorm>(layer.op())) return layer.output().rank() - 1;
  return std::nullopt;
}

std::optional<std::string> FoldObstacle(const Node& layer) {
  // Each fold lengthens the recipes and the list of sources, so an endless chain would take
  // quadratic time.
  constexpr size_t kMostSources = 32;
  const PostOps* post_ops = PostOpsOf(layer.op());
  if (layer.output().use_count() > 1) return "the layer's result is used elsewhere";
  if (post_ops != nullptr && !post_ops->steps.empty()) return "the layer has post-ops";
  if (!HasConstantParameters(layer)) return "the layer's weights are not constant";
  if (layer.sources().size() > kMostSources) return "the layer has taken in too many nodes";
  return std::nullopt;
}

Value FoldAffine(Builder& b, const Node& layer, std::optional<Value> factor,
                 std::optional<Value> shift) {
  Op op = layer.op();
  Values operands = layer.inputs();
  if (layer.Is<MatMul>()) {
    op = Linear{};
    if (!layer.As<MatMul>().transpose_b) operands[1] = b.Transposed(operands[1], {1, 0});
  }
  if (factor) {
    operands[1] = ScaledWeights(b, layer, operands[1], *factor);
    if (operands.size() > 2) operands[2] = b.Mul(operands[2], *factor);
  }
  if (shift && operands.size() > 2) {
    operands[2] = b.Add(operands[2], *shift);
  } else if (shift) {
    operands.push_back(*shift);
    std::visit(
        [](auto& typed) {
          if constexpr (requires { typed.has_bias; }) typed.has_bias = true;
        },
        op);
  }
  return b.Emit(op, operands);
}

Outcome FoldBatchNormInto(const Node& norm) {
  const Node& layer = norm.input(0).producer();
  if (norm.Is<BatchNormTraining>()) return Declined("the batch norm is in training mode");
  if (ChannelAxis(layer) != 1) return Declined("the batch norm's channels are not the layer's");
  if (const std::optional<std::string> obstacle = FoldObstacle(layer)) return Declined(*obstacle);
  if (DequantizeBehind(layer.input(1)) != nullptr)
    return Declined("the layer's weights are quantised");
  if (!HasConstantParameters(norm)) return Declined("the batch norm's parameters are not constant");
  if (!HasFiniteFactor(norm)) return Declined("the batch norm's factor is not finite");
  return Replace({&layer, &norm}, [&](Builder& b) {
    const Value variance = norm.input(4);
    const Value deviation = b.Apply(
        UnaryKind::kSqrt, b.Add(variance, b.ScalarLike(variance, norm.As<BatchNorm>().epsilon)));
    const Value factor = b.Div(norm.input(1), deviation);
    return FoldAffine(b, layer, factor, b.Sub(norm.input(2), b.Mul(norm.input(3), factor)));
  });
}

}  // namespace netparity
