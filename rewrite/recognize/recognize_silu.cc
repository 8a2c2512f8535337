// x * sigmoid(x) => Silu(x).

#include <optional>

#include "rewrite/recognize/gates.h"

namespace netparity {
namespace {

std::optional<Gate> FindGate(Value factor, Value x) {
  if (!Is(factor, UnaryKind::kSigmoid) || factor.producer().input(0) != x) return std::nullopt;
  return Gate{UnaryKind::kSilu, 1, {&factor.producer()}};
}

Outcome RecognizeSilu(const Node& root) { return RecognizeGated(root, FindGate); }

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "RecognizeSiLU",
                  .description = "makes one node of x times its sigmoid",
                  .run = ApplyEverywhere(RecognizeSilu)});

}  // namespace
}  // namespace netparity
