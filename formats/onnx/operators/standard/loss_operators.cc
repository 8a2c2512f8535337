// The losses of classifiers.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

Value NegativeLogLikelihood(const Site& site, Value scores) {
  Builder& b = site.b;
  RequireRankAtLeast(scores.type(), 2);
  Shape shape = scores.shape();
  shape.erase(shape.begin() + 1);
  Value targets = b.Converted(site.input(1), DType::kI64);
  RequireShape("the targets", targets.type(), shape);

  Value counts = b.Filled({DType::kBool, {}}, 1);
  const std::optional<int64_t> ignored = site.attributes.Int("ignore_index");
  if (ignored) {
    const Value is_ignored = Equal(b, targets, b.Literal(Tensor::Of({}, {*ignored})));
    counts = Is(b, is_ignored, 0);
    targets = Where(b, counts, targets, 0);
  }
  const Value picked =
      WithoutAxes(b, b.Emit(GatherElements{1}, {scores, WithAxis(b, targets, 1)}), {1});
  Value weights = site.optional_input(2) ? b.Emit(Gather{0}, {site.input(2), targets})
                                         : b.Filled(picked.type(), 1);
  Value losses = b.Apply(UnaryKind::kNeg, site.optional_input(2) ? b.Mul(picked, weights) : picked);
  if (ignored) {
    weights = Where(b, counts, weights, 0);
    losses = Where(b, counts, losses, 0);
  }

  const std::string reduction = site.attributes.Choice("reduction", {"mean", "sum", "none"});
  const auto total = [&](Value x) {
    return b.Reshaped(Along(b, ReduceKind::kSum, Flattened(b, x), 0), {});
  };
  if (reduction == "none") return losses;
  return reduction == "sum" ? total(losses) : b.Div(total(losses), total(weights));
}

Values LowerNegativeLogLikelihoodLoss(const Site& site) {
  return {NegativeLogLikelihood(site, site.input())};
}

Values LowerSoftmaxCrossEntropyLoss(const Site& site) {
  const Value scores = site.b.Emit(Softmax{1, /*log=*/true}, {site.input()});
  return {NegativeLogLikelihood(site, scores), scores};
}

}  // namespace

std::span<const Operator> LossOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"NegativeLogLikelihoodLoss", 3, LowerNegativeLogLikelihoodLoss},
      {"SoftmaxCrossEntropyLoss", 3, LowerSoftmaxCrossEntropyLoss},
  });
  return kOperators;
}

}  // namespace netparity::onnx
