// The reference meaning of each operator, as plain ATen calls. Operands are already in the
// precision to compute in. A composite needs no kernel here; where it has one, the tests hold
// its decomposition to that.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "graph/op.h"

namespace netparity::libtorch {

using Args = at::ArrayRef<at::Tensor>;
using Results = std::vector<at::Tensor>;

at::ScalarType ToScalarType(DType dtype);

// For the last axes, in the order in which ATen lists pads. A negative one crops.
inline Ints AtenPads(const Ints& before, const Ints& after) {
  Ints pads;
  for (size_t axis = before.size(); axis-- > 0;)
    pads.insert(pads.end(), {before[axis], after[axis]});
  return pads;
}

// elementwise.cc
Results Run(const Unary& op, Args args);
Results Run(const Binary& op, Args args);
Results Run(const Compare& op, Args args);
Results Run(const Select& op, Args args);
Results Run(const Cast& op, Args args);
Results Run(const Confine& op, Args args);
Results Run(const Dropout& op, Args args);
Results Run(const RandomDraw& op, Args args);
// The operands of the post-ops are the last of `args`.
at::Tensor ApplyPostOps(const PostOps& post_ops, at::Tensor result, Args args);

// spatial.cc
at::Tensor Padded(const at::Tensor& x, const Window& window, double value);
Results Run(const Conv& op, Args args);
Results Run(const ConvTranspose& op, Args args);
Results Run(const Pool& op, Args args);

// linear.cc
Results Run(const Linear& op, Args args);
Results Run(const MatMul& op, Args args);
Results Run(const Attention& op, Args args);

// recurrent.cc
Results Run(const Lstm& op, Args args);
Results Run(const Gru& op, Args args);

// reduction.cc
Results Run(const Reduce& op, Args args);
Results Run(const ArgMax& op, Args args);
Results Run(const CumSum& op, Args args);

// selection.cc
Results Run(const TopK& op, Args args);
Results Run(const Suppress& op, Args args);

// normalization.cc
Results Run(const BatchNorm& op, Args args);
Results Run(const BatchNormTraining& op, Args args);
Results Run(const GroupNorm& op, Args args);
Results Run(const LayerNorm& op, Args args);
Results Run(const Lrn& op, Args args);
Results Run(const Softmax& op, Args args);

// movement.cc
Results Run(const Identity& op, Args args);
Results Run(const Copy& op, Args args);
Results Run(const Reshape& op, Args args);
Results Run(const Transpose& op, Args args);
Results Run(const Concat& op, Args args);
Results Run(const Slice& op, Args args);
Results Run(const Expand& op, Args args);
Results Run(const Pad& op, Args args);

// gradients.cc
Results Run(const ConvWeightGradient& op, Args args);
Results Run(const PoolGradient& op, Args args);
Results Run(const BatchNormGradient& op, Args args);

// gather.cc
Results Run(const Gather& op, Args args);
Results Run(const GatherElements& op, Args args);
Results Run(const GatherNd& op, Args args);
Results Run(const Scatter& op, Args args);
Results Run(const Blend& op, Args args);

// quantized.cc
Results Run(const Quantize& op, Args args);
Results Run(const DynamicRange& op, Args args);

}  // namespace netparity::libtorch
