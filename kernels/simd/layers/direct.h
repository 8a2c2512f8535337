// A direct convolution as a matrix product. In a channels-last image each row of a window is one
// run of memory, so nothing is unfolded. Where the image needs padding, rounding or reordering, a
// thread copies the lines that it is about to read into its cache.

#pragma once

#include <memory>

#include "kernels/simd/layers/product.h"

namespace netparity::simd {

struct DirectOptions {
  Word word = Word::kFloat;
  // Whether x is [batch, channels, height, width], as a net's input is. Only for up to kMostPlanes
  // channels.
  bool channels_first = false;
};

// Not if its sums, which run in one chain, would be too long to stay accurate.
bool SuitsDirect(const ConvProblem& problem);

// NaN and infinity come out as in the reference.
std::unique_ptr<LineConvolution> MakeDirect(const ConvProblem& problem, const Packer& weights,
                                            const DirectOptions& options, VectorWidth width);

}  // namespace netparity::simd
