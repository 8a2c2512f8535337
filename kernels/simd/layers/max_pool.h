#pragma once

#include <memory>

#include "kernels/simd/layers/convolution.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// The largest value in each window of each channel. It is only for finite data.
std::unique_ptr<LineConvolution> MakeMaxPool(const ConvProblem& problem, VectorWidth width);

}  // namespace netparity::simd
