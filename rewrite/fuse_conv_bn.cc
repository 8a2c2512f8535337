// BatchNorm(Conv(x, w, b)) => Conv(x, w * k, (b - mean) * k + shift),
// where k = scale / sqrt(variance + epsilon) for each output channel.
//
// The new weights are recipes over the old ones, which stay as they are for whoever shares them.

#include <algorithm>

#include "kernels/libtorch/evaluate.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

// An infinite k would turn a sum of infinities of both signs into NaN.
bool HasFiniteFactor(const Node& norm) {
  const Tensor variance = EvaluateConstant(norm.input(4), Precision::kFloat64);
  return AllFinite(EvaluateConstant(norm.input(1))) &&
         std::ranges::all_of(variance.values<double>(),
                             [&](double v) { return v + norm.As<BatchNorm>().epsilon > 0; });
}

Value Fold(Builder& b, const Node& conv, const Node& norm) {
  const Value scale = norm.input(1);
  const Value shift = norm.input(2);
  const Value mean = norm.input(3);
  const Value variance = norm.input(4);
  const Value epsilon = b.ScalarLike(variance, norm.As<BatchNorm>().epsilon);
  const Value factor = b.Div(scale, b.Apply(UnaryKind::kSqrt, b.Add(variance, epsilon)));

  Conv folded = conv.As<Conv>();
  const Value bias = folded.has_bias ? conv.input(2) : b.ScalarLike(mean, 0);
  const Value weights = conv.input(1);
  folded.has_bias = true;
  return b.Emit(folded, {conv.input(0), b.Mul(weights, b.AlongAxis(factor, 0, weights.rank())),
                         b.Add(b.Mul(b.Sub(bias, mean), factor), shift)});
}

bool HasConstantParameters(const Node& node) {
  return std::ranges::all_of(std::span(node.inputs()).subspan(1), &Value::is_constant);
}

Outcome FuseConvBn(const Node& norm) {
  if (norm.inputs().empty() || !norm.input(0).producer().Is<Conv>()) return NoMatch();
  if (norm.Is<BatchNormTraining>()) return Declined("the batch norm is in training mode");
  if (!norm.Is<BatchNorm>()) return NoMatch();
  const Node& conv = norm.input(0).producer();
  if (conv.output().use_count() > 1) return Declined("the convolution's result is used elsewhere");
  if (!conv.As<Conv>().post_ops.steps.empty()) return Declined("the convolution has post-ops");
  if (!HasConstantParameters(conv)) return Declined("the convolution's weights are not constant");
  if (!HasConstantParameters(norm)) return Declined("the batch norm's parameters are not constant");
  if (!HasFiniteFactor(norm)) return Declined("the batch norm's factor is not finite");
  return Replace({&conv, &norm}, [&](Builder& b) { return Fold(b, conv, norm); });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "FuseConvBN",
                  .description = "folds a batch norm into the weights of the convolution before it",
                  .stages = {30},
                  .run = ApplyEverywhere(FuseConvBn)});

}  // namespace
}  // namespace netparity
