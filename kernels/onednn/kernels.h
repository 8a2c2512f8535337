// The oneDNN backend's kernel for each operator that it has one for.
#pragma once

#include <span>

#include "kernels/backend.h"

namespace netparity::onednn {

using Operands = std::span<const Operand>;

// oneDNN adds a window's values one by one in float32. Up to here that keeps six digits.
inline constexpr int64_t kMostTermsInFloat32 = 32;

// An operator with no Supports() of its own is supported whenever its types are.

// elementwise.cc
Kernel Prepare(const Unary& op, const Node& node, Operands operands);
Kernel Prepare(const Binary& op, const Node& node, Operands operands);
Kernel Prepare(const Dropout& op, const Node& node, Operands operands);

// typed_loops.cc
Support Supports(const Binary& op, const Node& node);
Kernel PrepareBinaryLoop(const Binary& op, const Node& node, Operands operands);
Kernel Prepare(const Compare& op, const Node& node, Operands operands);
Kernel Prepare(const Select& op, const Node& node, Operands operands);
Support Supports(const Cast& op, const Node& node);
Kernel Prepare(const Cast& op, const Node& node, Operands operands);

// convolution.cc, pool.cc
Kernel Prepare(const Conv& op, const Node& node, Operands operands,
               Arithmetic arithmetic = Arithmetic::kF32);
Support Supports(const ConvTranspose& op, const Node& node);
Kernel Prepare(const ConvTranspose& op, const Node& node, Operands operands);
Kernel Prepare(const ConvWeightGradient& op, const Node& node, Operands operands);
Support Supports(const Pool& op, const Node& node);
Kernel Prepare(const Pool& op, const Node& node, Operands operands);

// wide_average.cc
Kernel PrepareWideAverage(const Pool& op, const Node& node);

// linear.cc
Kernel Prepare(const Linear& op, const Node& node, Operands operands,
               Arithmetic arithmetic = Arithmetic::kF32);
Kernel Prepare(const MatMul& op, const Node& node, Operands operands,
               Arithmetic arithmetic = Arithmetic::kF32);

// attention.cc
Support Supports(const Attention& op, const Node& node);
Kernel Prepare(const Attention& op, const Node& node, Operands operands);

// recurrent.cc
Kernel Prepare(const Lstm& op, const Node& node, Operands operands);
Kernel Prepare(const Gru& op, const Node& node, Operands operands);

// formula.cc
Kernel Prepare(const Formula& op, const Node& node, Operands operands);

// pool_gradient.cc
Kernel Prepare(const PoolGradient& op, const Node& node, Operands operands);

// batch_norm.cc
Kernel Prepare(const BatchNormGradient& op, const Node& node, Operands operands);
Kernel Prepare(const BatchNorm& op, const Node& node, Operands operands);
Kernel Prepare(const BatchNormTraining& op, const Node& node, Operands operands);

// group_norm.cc, normalization.cc
Kernel Prepare(const GroupNorm& op, const Node& node, Operands operands);
Kernel Prepare(const LayerNorm& op, const Node& node, Operands operands);
Support Supports(const Lrn& op, const Node& node);
Kernel Prepare(const Lrn& op, const Node& node, Operands operands);
Kernel Prepare(const Softmax& op, const Node& node, Operands operands);

// reduction.cc
Kernel Prepare(const Reduce& op, const Node& node, Operands operands);
Kernel Prepare(const ArgMax& op, const Node& node, Operands operands);
Kernel Prepare(const CumSum& op, const Node& node, Operands operands);

// movement.cc
Kernel Prepare(const Identity& op, const Node& node, Operands operands);
Kernel Prepare(const Reshape& op, const Node& node, Operands operands);
Kernel Prepare(const Transpose& op, const Node& node, Operands operands);
Kernel Prepare(const Concat& op, const Node& node, Operands operands);
Kernel Prepare(const Slice& op, const Node& node, Operands operands);
Kernel Prepare(const Expand& op, const Node& node, Operands operands);
Kernel Prepare(const Pad& op, const Node& node, Operands operands);
Kernel PrepareReorder(const TensorType& type, const Layout& from, const Layout& to);

// gather.cc
Kernel Prepare(const Gather& op, const Node& node, Operands operands);
Kernel Prepare(const GatherElements& op, const Node& node, Operands operands);
Kernel Prepare(const GatherNd& op, const Node& node, Operands operands);

// For an elementwise result: the layout of an operand as large as it, so that the most data stays
// as it is.
inline Layout ResultLayout(const Node& node, Operands operands) {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].constant && node.input(i).shape() == node.output().shape())
      return operands[i].layout;
  }
  return Layout::RowMajor(node.output().rank());
}

// oneDNN counts dilation from 0, and refuses a gap in a kernel of one tap.
inline Ints DilationGaps(const Window& window, const Ints& kernel) {
  Ints gaps(kernel.size());
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = kernel[i] > 1 ? window.dilations[i] - 1 : 0;
  return gaps;
}

// The channels-last pixel that a tap of a window reads, or -1 for padding.
inline int64_t TappedPixel(const Window& window, const Shape& image, const Ints& pixel,
                           const Ints& tap) {
  int64_t index = 0;
  for (size_t axis = 0; axis < image.size(); ++axis) {
    const int64_t position = window.Position(axis, pixel[axis], tap[axis]);
    if (position < 0 || position >= image[axis]) return -1;
    index = (index * image[axis]) + position;
  }
  return index;
}

}  // namespace netparity::onednn
