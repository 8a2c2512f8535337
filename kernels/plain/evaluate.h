// Computes constants with the plain loops, for importers, passes, exporters and the runtime. The
// reference computes them for itself.
#pragma once

#include "graph/op.h"

namespace netparity::plain {

// In the operands' own types. A result may share an operand's memory.
Tensors Evaluate(const Op& op, const Tensors& operands);

// With every floating-point operand and result a float64.
Tensors EvaluateInFloat64(const Op& op, Tensors operands);

inline Tensor InFloat64(const Tensor& tensor) {
  return IsFloat(tensor.dtype()) ? tensor.ConvertedTo(DType::kF64) : tensor;
}

}  // namespace netparity::plain
