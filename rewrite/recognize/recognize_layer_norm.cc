// d / sqrt(mean(d * d) + epsilon), where d = x - mean(x) => LayerNorm(x, ones, zeros).
// FoldScaleShift then takes in the gain and the bias.

#include <array>
#include <optional>

#include "rewrite/matching.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

bool IsMean(Value value) {
  return value.producer().Is<Reduce>() && value.producer().As<Reduce>().kind == ReduceKind::kMean;
}

// For a / b, or a times 1 / b.
struct Quotient {
  Value numerator;
  Value denominator;
  Nodes nodes;
};

std::optional<Quotient> AsQuotient(const Node& root) {
  if (Is(root.output(), BinaryKind::kDiv)) return Quotient{root.input(0), root.input(1), {&root}};
  for (size_t side = 0; side < 2 && Is(root.output(), BinaryKind::kMul); ++side) {
    const Node& inverse = root.input(side).producer();
    if (Is(inverse.output(), BinaryKind::kDiv) && ScalarOf(inverse.input(0)) == 1)
      return Quotient{root.input(1 - side), inverse.input(1), {&inverse, &root}};
  }
  return std::nullopt;
}

Outcome RecognizeLayerNorm(const Node& root) {
  const std::optional<Quotient> quotient = AsQuotient(root);
  if (!quotient || !Is(quotient->numerator, BinaryKind::kSub) ||
      !Is(quotient->denominator, UnaryKind::kSqrt))
    return NoMatch();
  const Node& centred = quotient->numerator.producer();
  const Node& deviation = quotient->denominator.producer();
  const Value x = centred.input(0);
  const Node& mean = centred.input(1).producer();
  if (!IsMean(mean.output()) || mean.input(0) != x || !Is(deviation.input(0), BinaryKind::kAdd))
    return NoMatch();
  const Node& sum = deviation.input(0).producer();
  const size_t side = IsMean(sum.input(0)) ? 0 : 1;
  const Node& variance = sum.input(side).producer();
  const std::optional<double> epsilon = ScalarOf(sum.input(1 - side));
  if (!IsMean(variance.output()) || !epsilon) return NoMatch();
  const std::optional<Polynomial> square = AsPolynomial(variance.input(0), centred.output());
  if (!square || square->coefficients != std::array<double, 4>{0, 0, 1, 0}) return NoMatch();

  if (x.type() != root.output().type() || x.type() != variance.input(0).type())
    return Declined("a constant raises the rank");
  const Ints last_axis = {x.rank() - 1};
  if (mean.As<Reduce>().axes != last_axis || variance.As<Reduce>().axes != last_axis)
    return Declined("the means are not over the last axis alone");
  const auto narrow = static_cast<float>(*epsilon);
  if (narrow != *epsilon || narrow < 0) return Declined("the epsilon is negative or no float32");
  const Nodes nodes =
      Merged({{&mean, &centred, &variance, &sum, &deviation}, square->nodes, quotient->nodes});
  if (LeaksInnerValue(nodes)) return Declined("an inner value is used elsewhere");
  return Replace(nodes, [=](Builder& b) {
    // The store knows a scalar by its value, so all plans share what is folded into these.
    const auto all = [&](double value) {
      return b.Expanded(b.ScalarLike(x, value), {x.shape().back()});
    };
    return b.Emit(LayerNorm{narrow}, {x, all(1), all(0)});
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "RecognizeLayerNorm",
                  .description = "makes one node of a spelled-out layer norm",
                  .run = ApplyEverywhere(RecognizeLayerNorm)});

}  // namespace
}  // namespace netparity
