// Without VNNI, x86 multiplies unsigned by signed bytes two at a time, and saturates each pair's
// sum at 16 bits. ONNX Runtime and oneDNN use that instruction.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace netparity {

// The graph, in which that layer is off as such a processor would leave it on these inputs. None if
// it is no product of such codes, or if no pair saturates.
std::optional<Graph> WithSaturation(const Graph& graph, const Node& layer,
                                    const NamedTensors& inputs);

}  // namespace netparity
