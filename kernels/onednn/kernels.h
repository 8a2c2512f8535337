// The oneDNN backend's kernel for each operator that it has one for.
#pragma once

#include <span>

#include "kernels/backend.h"

namespace netparity::onednn {

using Operands = std::span<const Operand>;

// elementwise.cc
Kernel Prepare(const Unary& op, const Node& node, Operands operands);
Kernel Prepare(const Binary& op, const Node& node, Operands operands);
Kernel Prepare(const Dropout& op, const Node& node, Operands operands);

// convolution.cc, pool.cc
Kernel Prepare(const Conv& op, const Node& node, Operands operands);
Kernel Prepare(const Pool& op, const Node& node, Operands operands);

// linear.cc
Kernel Prepare(const Linear& op, const Node& node, Operands operands);

// normalization.cc
Kernel Prepare(const BatchNorm& op, const Node& node, Operands operands);
Kernel Prepare(const BatchNormTraining& op, const Node& node, Operands operands);
Support Supports(const Lrn& op, const Node& node);
Kernel Prepare(const Lrn& op, const Node& node, Operands operands);
Kernel Prepare(const Softmax& op, const Node& node, Operands operands);

// movement.cc
Kernel Prepare(const Identity& op, const Node& node, Operands operands);
Kernel Prepare(const Reshape& op, const Node& node, Operands operands);
Kernel Prepare(const Transpose& op, const Node& node, Operands operands);
Kernel Prepare(const Concat& op, const Node& node, Operands operands);
Kernel Prepare(const Slice& op, const Node& node, Operands operands);
Kernel PrepareReorder(const TensorType& type, const Layout& from, const Layout& to);

// oneDNN counts dilation from 0, and refuses a gap in a kernel of one tap.
inline Ints DilationGaps(const Window& window, const Ints& kernel) {
  Ints gaps(kernel.size());
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = kernel[i] > 1 ? window.dilations[i] - 1 : 0;
  return gaps;
}

}  // namespace netparity::onednn
