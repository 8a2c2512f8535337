// The file's own nodes as an import met them. A graph no longer shows those that were folded into
// constants and attributes, and a failed import leaves no graph at all.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/tensor.h"

namespace netparity {

struct TracedValue {
  // In the file.
  std::string name;
  TensorType type;
  std::optional<Tensor> constant;
  // As the file has it, which may be narrow.
  DType element_type = DType::kF32;
};

struct TracedNode {
  std::string name;
  // The operator, as the file spells it.
  std::string type;
  std::vector<TracedValue> inputs;
  // Empty for the node at which the import failed.
  std::vector<TracedValue> outputs;
  // For a node in a body, the node of the main graph that it runs within.
  std::string owner;

  bool is_folded() const { return !outputs.empty() && outputs[0].constant.has_value(); }
};

using Trace = std::vector<TracedNode>;

}  // namespace netparity
