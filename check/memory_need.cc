#include "check/memory_need.h"

#include <algorithm>
#include <vector>

#include "graph/support/limits.h"
#include "kernels/libtorch/working_memory.h"

namespace netparity {

void RequireRoomFor(Task task, const Graph& graph) {
  // A run has its arena, and the inputs and outputs beside it. A check has the same, the values in
  // float32 and in float64, and both sides of a site.
  const double copies = task == Task::kRun ? 2 : 8;
  const double packed_copies = task == Task::kCheckOnReference ? 0 : 1;
  std::vector<size_t> uses_left(graph.value_id_limit());
  double weights = 0;
  double live = 0;
  double peak = 0;
  for (const Node& node : graph.nodes()) {
    Types results;
    for (const Value value : node.outputs()) {
      results.push_back(value.type());
      uses_left[value.id()] = value.use_count();
      (node.is_constant() ? weights : live) += static_cast<double>(value.type().byte_size());
    }
    double working = sizeof(double) * WorkingElements(node.op(), node.input_types(), results);
    // The reference widens the weights of one node at a time.
    for (const Value input : node.inputs()) {
      if (task != Task::kRun && input.is_constant())
        working += sizeof(double) * static_cast<double>(input.type().element_count());
    }
    peak = std::max(peak, (copies * live) + (node.is_computed() ? working : 0));
    for (const Value input : node.inputs()) {
      if (--uses_left[input.id()] == 0 && input.producer().is_computed())
        live -= static_cast<double>(input.type().byte_size());
    }
  }
  RequireRoom(peak + (packed_copies * weights), task == Task::kRun ? "running it" : "checking it");
}

}  // namespace netparity
