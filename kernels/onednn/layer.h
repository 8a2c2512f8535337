// What convolutions and matrix products share: weights that are packed once, a bias, and post-ops.
#pragma once

#include <functional>

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"

namespace netparity::onednn {

// The node's inputs are (x, weights, [bias], post-op operands...).
struct Layer {
  std::function<dnnl::primitive_desc(const Desc& x, const Desc& weights,
                                     const dnnl::primitive_attr&)>
      describe;
  // In the primitive's dimensions.
  Desc x;
  Layout x_layout;
  Layout result_layout;
  // The weights as the node holds them in `weights_layout`, in the primitive's dimensions.
  Desc weights;
  Layout weights_layout;
  // Whether weights that change between runs are worth packing at every run.
  bool repacks_weights = false;
  // The result in the primitive's dimensions.
  Desc result;
  bool has_bias = false;
  PostOps post_ops;
  // Corrects the result, before any activation, where the data holds NaN or infinity. Optional.
  Loop repair;
  // Or else computes it afresh, without the post-ops. Optional.
  Loop careful;
  // With kBf16, which needs constant weights and AVX512-BF16, x is rounded in a pass of its own.
  Arithmetic arithmetic = Arithmetic::kF32;

  // oneDNN picks a layout of weights for each shape. This gives, for weights of any layout, the one
  // that plans of all shapes share. Optional.
  std::function<Desc(const Desc& any)> common_weights;
};

Kernel PrepareLayer(Layer layer, const Node& node, Operands operands);

}  // namespace netparity::onednn
