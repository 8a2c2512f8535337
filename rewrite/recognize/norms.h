// What layer norm and RMS norm have in common.
#pragma once

#include <optional>
#include <string>

#include "rewrite/matching.h"

namespace netparity {

bool IsMean(Value value);

inline constexpr const char* kOverOtherAxes = "the means are not over the last axis alone";

// x / sqrt(mean(x * x) + epsilon), where the division may be a product with 1 over the root.
struct Normalized {
  Value x;
  Value result;
  const Node* mean;
  double epsilon;
  Nodes nodes;

  // Why no operator of ours computes it.
  std::optional<std::string> Obstacle() const;
};

std::optional<Normalized> AsNormalized(Value value);

}  // namespace netparity
