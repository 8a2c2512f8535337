// What a file declares of its inputs and outputs, whatever sizes it is given.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "graph/tensor_type.h"

namespace netparity {

struct DeclaredExtent {
  // None if it is open.
  std::optional<int64_t> size;
  // An open one may have a name.
  std::string symbol;
};

struct Declaration {
  std::string name;
  // None if not even the rank is declared.
  std::optional<std::vector<DeclaredExtent>> shape;
  // It may be narrow. None if it is not declared, or is no number.
  std::optional<DType> dtype;
  // Whether it is a tensor that may be absent.
  bool is_optional = false;
  // If it is or stands for the tensors of a sequence, the name of that, and whether that may be
  // absent.
  std::string sequence;
  bool sequence_is_optional = false;

  // In its rank and fixed extents, as far as those are declared.
  bool Admits(const Shape& actual) const;
  // "[batch,3,?]"
  std::string ShapeText() const;
};

// Only ONNX declares outputs, and Caffe2 declares nothing.
struct Interface {
  // Those that a caller must give.
  std::vector<Declaration> inputs;
  // Initializers that are listed as inputs, so that a caller may give other values.
  std::vector<Declaration> overridable;
  std::vector<Declaration> outputs;
  // Some exporters do so out of habit, and then no weight is meant to be overridden.
  bool lists_every_weight = false;
};

}  // namespace netparity
