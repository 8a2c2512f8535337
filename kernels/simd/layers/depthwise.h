// A depthwise convolution. It is bound by loads, so it takes a run of pixels at a time, whose
// windows share what they read.

#pragma once

#include <memory>

#include "kernels/simd/layers/convolution.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// Of a problem whose every channel is a group of its own.
bool SuitsDepthwise(const ConvProblem& problem);

// It takes no addend, and its weights must be finite, since it skips the padding. NaN and infinity
// in x come out as in the reference.
std::unique_ptr<LineConvolution> MakeDepthwise(const ConvProblem& problem, const Packer& weights,
                                               VectorWidth width);

}  // namespace netparity::simd
