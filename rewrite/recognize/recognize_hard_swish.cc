// x * HardSigmoid(x) with slope 1/6, or x * Clip(x + 3, 0, 6) / 6 => HardSwish(x).

#include <optional>

#include "rewrite/recognize/gates.h"

namespace netparity {
namespace {

std::optional<Gate> FindGate(Value factor, Value x) {
  const bool is_clip = Is(factor, UnaryKind::kClip);
  if (!is_clip && !Is(factor, UnaryKind::kHardSigmoid)) return std::nullopt;
  const std::optional<Polynomial> argument = AsPolynomial(factor.producer().input(0), x);
  if (!argument) return std::nullopt;
  const auto& op = factor.producer().As<Unary>();
  const bool fits = is_clip ? argument->IsRounded({3, 1, 0, 0}) && op.alpha == 0 && op.beta == 6
                            : argument->IsRounded({0, 1, 0, 0}) && IsRounded(op.alpha, 1.0 / 6) &&
                                  op.beta == 0.5F;
  return Gate{UnaryKind::kHardSwish, is_clip ? 1.0 / 6 : 1,
              Merged({argument->nodes, {&factor.producer()}}), fits};
}

Outcome RecognizeHardSwish(const Node& root) { return RecognizeGated(root, FindGate); }

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "RecognizeHardSwish",
                  .description = "makes one node of a spelled-out HardSwish",
                  .run = ApplyEverywhere(RecognizeHardSwish)});

}  // namespace
}  // namespace netparity
