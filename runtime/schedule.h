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
};

// Where a value is. Views share a buffer.
struct Slot {
  size_t buffer;
  TensorType type;
  Layout layout;
};

struct Step {
  // For a reorder, the node that produced its input.
  const Node* node;
  bool is_reorder = false;
  Kernel kernel;
  // None for a constant that the kernel has packed.
  std::vector<std::optional<Slot>> inputs;
  std::vector<Slot> outputs;
  bool has_non_finite_constant = false;
};

// It points into the graph.
struct Schedule {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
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
