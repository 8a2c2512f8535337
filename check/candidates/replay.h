// Computes a graph's values as they are asked for, and holds only those that a later one needs.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "graph/graph.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {

// Asking in about the graph's order computes each value once. One that was dropped is computed
// again.
class Replay {
 public:
  // The graph outlives it.
  Replay(const Graph& graph, const NamedTensors& inputs, NodeFunction compute);

  Tensor Get(Value value);

 private:
  struct Slot {
    std::optional<Tensor> tensor;
    // The reads that are still to come.
    size_t reads_left = 0;
    // Of its node, in the graph's order.
    size_t position = 0;
    bool was_computed = false;
    std::optional<std::list<size_t>::iterator> among_spares;
  };

  void Compute(const Node& node);
  void AddRead(size_t id);
  // For a value with no read left, which is now the last to be dropped.
  void Spare(size_t id);
  void Unspare(size_t id);
  void DropOldSpares();

  NodeFunction compute_;
  std::vector<Slot> slots_;
  // Oldest first.
  std::list<size_t> spares_;
  size_t spare_bytes_ = 0;
  size_t most_spare_bytes_ = 32 << 20;
};

}  // namespace netparity
