// A node as a problem for our own convolution kernels.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernels/cpu/joins/sketch.h"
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
  // Whether each channel is a group of its own. The problem then has no groups.
  bool is_depthwise = false;
  // The operand that multiplies the result last.
  std::optional<size_t> factor;
  // Whether x is row-major, whatever the layout.
  bool channels_first = false;
};

// None unless the node is a convolution of images or a matrix product, with
// constant weights, whose post-ops are some of a sum, an activation and, for a matrix product, a
// multiplication, in that order.
std::optional<SimdLayer> ToSimdLayer(const Node& node, Operands operands);

// It reads x in the layer's layout, and takes NaN and infinity as the convolution does.
Kernel ToKernel(std::string name, const SimdLayer& layer,
                std::shared_ptr<const simd::Convolution> convolution);

// The same, with what lets it be joined in bands.
Kernel ToLineKernel(std::string name, const SimdLayer& layer,
                    std::shared_ptr<const simd::LineConvolution> convolution);
// And for a convolution that takes its image in parts.
Kernel ToPartKernel(std::string name, const SimdLayer& layer,
                    std::shared_ptr<const simd::Convolution> convolution);

// For a convolution or a pool of a 1-D or 2-D image, whose dilations are all the same.
std::optional<simd::ConvProblem> ToProblem(const Node& node, const Ints& kernel,
                                           const Window& window);

// Sets its addend, its activation and its factor. False if the kernels cannot do them.
bool TakePostOps(const Node& node, const PostOps& post_ops, SimdLayer& layer);

}  // namespace netparity::cpu
