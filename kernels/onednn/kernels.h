// oneDNN's primitives as kernels.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kernels/loops/loop_kernel.h"

namespace netparity::onednn {

// Whether it computes in float32 on an input that is not empty, within oneDNN's limits of size.
// The functions below are only for such nodes, and some give none where oneDNN is slow, inexact or
// has no primitive.
bool Suits(const Node& node);

// elementwise.cc
std::optional<Kernel> Prepare(const Unary& op, const Node& node, Operands operands);
std::optional<Kernel> Prepare(const Binary& op, const Node& node, Operands operands);
std::optional<Kernel> PrepareReorder(const TensorType& type, const Layout& from, const Layout& to);

// convolution.cc
Kernel Prepare(const Conv& op, const Node& node, Operands operands,
               Arithmetic arithmetic = Arithmetic::kF32);
std::optional<Kernel> Prepare(const ConvTranspose& op, const Node& node, Operands operands);
Kernel Prepare(const ConvWeightGradient& op, const Node& node, Operands operands);

// pool.cc
std::optional<Kernel> Prepare(const Pool& op, const Node& node, Operands operands);
std::optional<Kernel> Prepare(const Lrn& op, const Node& node, Operands operands);

// linear.cc
Kernel Prepare(const Linear& op, const Node& node, Operands operands,
               Arithmetic arithmetic = Arithmetic::kF32);
Kernel Prepare(const MatMul& op, const Node& node, Operands operands,
               Arithmetic arithmetic = Arithmetic::kF32);

// recurrent.cc
Kernel Prepare(const Lstm& op, const Node& node, Operands operands);
Kernel Prepare(const Gru& op, const Node& node, Operands operands);

// "3.13.4"
std::string Version();

// oneDNN counts dilation from 0, and refuses a gap in a kernel of one tap.
inline Ints DilationGaps(const Window& window, const Ints& kernel) {
  Ints gaps(kernel.size());
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = kernel[i] > 1 ? window.dilations[i] - 1 : 0;
  return gaps;
}

}  // namespace netparity::onednn
