// Operators with no operands.
#pragma once

#include "graph/ops/common.h"
#include "graph/tensor.h"

namespace netparity {

// Given at every run.
struct Input {
  static constexpr std::string_view kName = "Input";
  TensorType type;

  void Fields(FieldVisitor& /*visit*/) {}
  Types Infer(TypeSpan operands) const {
    RequireOperandCount(operands, 0);
    return {type};
  }
  bool operator==(const Input&) const = default;
};

// Known before the first run, so it may be folded and packed.
struct Constant {
  static constexpr std::string_view kName = "Constant";
  Tensor value;

  void Fields(FieldVisitor& /*visit*/) {}
  Types Infer(TypeSpan operands) const {
    RequireOperandCount(operands, 0);
    return {value.type()};
  }
  bool operator==(const Constant&) const = default;
};

}  // namespace netparity
