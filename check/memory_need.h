#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace netparity {

enum class Task : std::uint8_t {
  kRun,
  kCheck,
  // A check in which only the reference runs this graph, so that its weights are never packed.
  kCheckOnReference,
};

// Refuses at once a task that would pass the memory limit later, by an estimate from the shapes.
void RequireRoomFor(Task task, const Graph& graph);

}  // namespace netparity
