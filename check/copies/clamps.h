// A quantiser leaves out a Relu or a Clip whose work the range of the codes does anyway. Taking the
// rounding out takes that range away too, so those nodes are put back first.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "check/data/inputs.h"
#include "graph/graph.h"

namespace netparity {

// The values that the codes of a Quantize span. None unless it has one constant scale.
std::optional<ValueRange> RangeOfCodes(const Node& quantize);

struct Clamp {
  Unary op;
  // In the model.
  std::string node;
};

// By the name of a Quantize, the model's clamp that it stands for, if any.
using Clamps = std::map<std::string, std::optional<Clamp>>;

// Adds those of the candidate's that `clamps` lacks. `unrounded` has an Identity of the same name
// in the place of each Quantize. `inputs` is called only if something has to run.
void FindClamps(const Graph& model, const Graph& candidate, const std::function<Graph()>& unrounded,
                const std::function<NamedTensors()>& inputs, Clamps& clamps);

}  // namespace netparity
