// x / 2 * (1 + erf(x / sqrt(2))) => Gelu(x), and likewise for the approximation with tanh.

#include <numbers>
#include <optional>

#include "rewrite/recognize/gates.h"

namespace netparity {
namespace {

std::optional<Gate> FindGate(Value factor, Value x) {
  if (!Is(factor, BinaryKind::kAdd)) return std::nullopt;
  const Node& sum = factor.producer();
  const size_t side = sum.input(0).is_constant() ? 1 : 0;
  const Value curve = sum.input(side);
  const bool is_exact = Is(curve, UnaryKind::kErf);
  if (!is_exact && !Is(curve, UnaryKind::kTanh)) return std::nullopt;
  const std::optional<Polynomial> argument = AsPolynomial(curve.producer().input(0), x);
  if (!argument) return std::nullopt;
  constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const bool fits = is_exact ? argument->IsRounded({0, 1 / std::numbers::sqrt2, 0, 0})
                             : argument->IsRounded({0, kSlope, 0, kSlope * 0.044715});
  return Gate{is_exact ? UnaryKind::kGelu : UnaryKind::kGeluTanh, 0.5,
              Merged({argument->nodes, {&curve.producer(), &sum}}),
              fits && ScalarOf(sum.input(1 - side)) == 1};
}

Outcome RecognizeGelu(const Node& root) { return RecognizeGated(root, FindGate); }

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "RecognizeGELU",
                  .description = "makes one node of a spelled-out GELU, exact or with tanh",
                  .run = ApplyEverywhere(RecognizeGelu)});

}  // namespace
}  // namespace netparity
