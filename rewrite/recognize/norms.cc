#include "rewrite/recognize/norms.h"

#include <array>

namespace netparity {
namespace {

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

}  // namespace

bool IsMean(Value value) {
  return value.producer().Is<Reduce>() && value.producer().As<Reduce>().kind == ReduceKind::kMean;
}

std::optional<std::string> Normalized::Obstacle() const {
  if (x.type() != result.type() || x.type() != mean->input(0).type())
    return "a constant raises the rank";
  if (mean->As<Reduce>().axes != Ints{x.rank() - 1}) return kOverOtherAxes;
  if (static_cast<float>(epsilon) != epsilon || epsilon < 0)
    return "the epsilon is negative or no float32";
  return std::nullopt;
}

std::optional<Normalized> AsNormalized(Value value) {
  const std::optional<Quotient> quotient = AsQuotient(value.producer());
  if (!quotient || !Is(quotient->denominator, UnaryKind::kSqrt)) return std::nullopt;
  const Node& root = quotient->denominator.producer();
  if (!Is(root.input(0), BinaryKind::kAdd)) return std::nullopt;
  const Node& sum = root.input(0).producer();
  const size_t side = IsMean(sum.input(0)) ? 0 : 1;
  const Node& mean = sum.input(side).producer();
  const std::optional<double> epsilon = ScalarOf(sum.input(1 - side));
  if (!IsMean(mean.output()) || !epsilon) return std::nullopt;
  const std::optional<Polynomial> square = AsPolynomial(mean.input(0), quotient->numerator);
  if (!square || square->coefficients != std::array<double, 4>{0, 0, 1, 0}) return std::nullopt;
  return Normalized{quotient->numerator, value, &mean, *epsilon,
                    Merged({{&mean, &sum, &root}, square->nodes, quotient->nodes})};
}

}  // namespace netparity
