// Loops for each primitive operator, in every element type. They treat NaN and infinity as the
// reference does, and sum in float64.
#pragma once

#include "kernels/loops/loop_kernel.h"

namespace netparity::plain {

// For any node with at least one element among its results. A composite is computed through its
// parts, in float64, which is slow.
Kernel Prepare(const Node& node, Operands operands);

Kernel PrepareReorder(const TensorType& type, const Layout& from, const Layout& to);

// Those for layers leave the post-ops out. Images are channels-last, and weights row-major.

// elementwise.cc
Kernel Prepare(const Unary& op, const Node& node, Operands operands);
Kernel Prepare(const Binary& op, const Node& node, Operands operands);
Kernel Prepare(const Compare& op, const Node& node, Operands operands);
Kernel Prepare(const Select& op, const Node& node, Operands operands);
Kernel Prepare(const Cast& op, const Node& node, Operands operands);
Kernel Prepare(const Confine& op, const Node& node, Operands operands);
Kernel Prepare(const Quantize& op, const Node& node, Operands operands);
Kernel Prepare(const Dropout& op, const Node& node, Operands operands);
Kernel Prepare(const RandomDraw& op, const Node& node, Operands operands);

// product.cc
Kernel Prepare(const MatMul& op, const Node& node, Operands operands);

// convolution.cc
Kernel Prepare(const Conv& op, const Node& node, Operands operands);
Kernel Prepare(const ConvTranspose& op, const Node& node, Operands operands);
Kernel Prepare(const ConvWeightGradient& op, const Node& node, Operands operands);

// pool.cc
Kernel Prepare(const Pool& op, const Node& node, Operands operands);
Kernel Prepare(const PoolGradient& op, const Node& node, Operands operands);
Kernel Prepare(const Lrn& op, const Node& node, Operands operands);

// reduction.cc
Kernel Prepare(const Reduce& op, const Node& node, Operands operands);
Kernel Prepare(const ArgMax& op, const Node& node, Operands operands);
Kernel Prepare(const CumSum& op, const Node& node, Operands operands);

// selection.cc
Kernel Prepare(const TopK& op, const Node& node, Operands operands);
Kernel Prepare(const Suppress& op, const Node& node, Operands operands);

// movement.cc
Kernel Prepare(const Identity& op, const Node& node, Operands operands);
Kernel Prepare(const Copy& op, const Node& node, Operands operands);
Kernel Prepare(const Reshape& op, const Node& node, Operands operands);
Kernel Prepare(const Transpose& op, const Node& node, Operands operands);
Kernel Prepare(const Concat& op, const Node& node, Operands operands);
Kernel Prepare(const Slice& op, const Node& node, Operands operands);
Kernel Prepare(const Expand& op, const Node& node, Operands operands);
Kernel Prepare(const Pad& op, const Node& node, Operands operands);

// gather.cc
Kernel Prepare(const Gather& op, const Node& node, Operands operands);
Kernel Prepare(const GatherElements& op, const Node& node, Operands operands);
Kernel Prepare(const GatherNd& op, const Node& node, Operands operands);
Kernel Prepare(const Scatter& op, const Node& node, Operands operands);
Kernel Prepare(const Blend& op, const Node& node, Operands operands);

// Calls `function.operator()<T>()` with float or double.
template <typename Function>
decltype(auto) DispatchFloat(DType dtype, const Function& function) {
  return dtype == DType::kF32 ? function.template operator()<float>()
                              : function.template operator()<double>();
}

// dynamic_range.cc
Kernel Prepare(const DynamicRange& op, const Node& node, Operands operands);
// Its results, for values from `least` to `most`, between which lies 0.
std::pair<float, int32_t> ScaleAndZero(float least, float most);

}  // namespace netparity::plain
