// A node as a problem for our own convolution kernels.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernels/cpu/kernels.h"
#include "kernels/simd/layers/convolution.h"

namespace netparity::cpu {

struct SimdLayer {
  simd::ConvProblem problem;
  simd::Packer weights;
  // Of x and of the result.
  Layout layout;
  std::optional<size_t> bias;
  std::optional<size_t> addend;
  // Whether each channel is a group of its own. Otherwise there are no groups.
  bool is_depthwise = false;
  // The operand that multiplies the result last.
  std::optional<size_t> factor;
};

// None unless the node is a dense or depthwise convolution of images or a matrix product, with
// constant weights, whose post-ops are some of a sum, an activation and, for a matrix product, a
// multiplication, in that order.
std::optional<SimdLayer> ToSimdLayer(const Node& node, Operands operands);

// It reads x in the layer's layout, and takes NaN and infinity as the convolution does.
Kernel ToKernel(std::string name, const SimdLayer& layer,
                std::shared_ptr<const simd::Convolution> convolution);

// Sets its addend, its activation and its factor. False if the kernels cannot do them.
bool TakePostOps(const Node& node, const PostOps& post_ops, SimdLayer& layer);

}  // namespace netparity::cpu
