#pragma once

#include <string>

#include "graph/builder.h"

namespace netparity::onnx {

// NumPy's einsum as transposes, sums and matrix products, taking the operands from left to right.
Value SpellEinsum(Builder& b, std::string equation, const Values& operands);

}  // namespace netparity::onnx
