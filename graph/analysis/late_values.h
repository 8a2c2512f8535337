#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace netparity {

// By id, whether each value depends on one of these inputs.
inline std::vector<bool> LateValues(const Graph& graph,
                                    const std::vector<std::string>& late_inputs) {
  std::vector<bool> is_late(graph.value_id_limit());
  for (const Node& node : graph.nodes()) {
    const bool late = node.Is<Input>()
                          ? std::ranges::count(late_inputs, node.name()) > 0
                          : std::ranges::any_of(node.inputs(), [&](Value input) -> bool {
                              return is_late[input.id()];
                            });
    for (const Value output : node.outputs()) is_late[output.id()] = late;
  }
  return is_late;
}

}  // namespace netparity
