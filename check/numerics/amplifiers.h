// A net that is sound throughout may still have a few nodes that blow rounding errors up, such as
// the sine of a large phase, or the angle of a vector that is nearly 0. No two runs in float32
// agree behind such a node, but the stretches before and after it can each be checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace netparity {

struct Stretches {
  // The model, in which the operands of those nodes are outputs, and come in again as inputs.
  Graph graph;
  // Those of the model, and the reference's values of the operands.
  NamedTensors inputs;
  // The nodes of the user's model.
  std::vector<std::string> amplifiers;
};

// None unless errors grow in a few sudden leaps, and a layer comes after the first. Without one,
// the output is itself nothing but noise.
std::optional<Stretches> CutAtAmplifiers(const Graph& model, const NamedTensors& inputs);

}  // namespace netparity
