// Turns a placed graph into steps: each node's kernel, and a reorder wherever a kernel wants a
// layout that its input does not have.
#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"
#include "kernels/backend.h"

namespace netparity {

struct Buffer {
  size_t bytes = 0;
  // These two kinds lie outside the arena. A lent one is an input, in its caller's memory.
  std::optional<Tensor> constant;
  bool is_lent = false;
  // Of a lent one, by its caller's word.
  bool is_finite = false;
  // Whether it only passes between the steps of a join, and so has no memory unless they run apart.
  bool is_inner = false;
};

// It points into the graph.
struct Schedule {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<Join> joins;
  // Row-major, in the graph's order.
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  // The steps' constant operands. The store shares what was made of one for as long as it lives.
  Tensors constants;
};

// None leaves the node to its backend.
using KernelOverride = std::function<std::optional<Kernel>(const Node&)>;

// Gives the index of one of a node's choices. It is asked only where there are several.
using KernelChooser =
    std::function<size_t(const Node&, std::span<const Operand>, std::span<const KernelChoice>)>;

struct KernelOptions {
  Arithmetic arithmetic = Arithmetic::kF32;
  // By default the first.
  KernelChooser choose;
  // For putting other kernels in the place of the backend's.
  KernelOverride override_kernel;
  // By default the plan has one of its own.
  std::shared_ptr<WeightStore> store;
};

Schedule BuildSchedule(const Graph& graph, const KernelOptions& options = {});

}  // namespace netparity
