// What the passes for GELU, SiLU and HardSwish share: each is x times a gate, a function of x.
#pragma once

#include <optional>

#include "rewrite/matching.h"
#include "rewrite/rule.h"

namespace netparity {

// What a rule makes of one factor of a product.
struct Gate {
  // The whole product should be `coefficient * x * factor`.
  UnaryKind activation;
  double coefficient;
  // Those between x and the factor.
  Nodes nodes;
  // Whether the constants among them are the right ones.
  bool has_right_constants = true;
};

// None if the factor is not of the rule's kind, or not a function of x.
using GateFinder = std::optional<Gate> (*)(Value factor, Value x);

// Replaces a product of x and its gate, ending at `root`, by one activation.
Outcome RecognizeGated(const Node& root, GateFinder find);

}  // namespace netparity
