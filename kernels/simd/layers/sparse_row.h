// One row times a matrix. That takes as long as reading the weights, so this does not read those
// that a zero would multiply. After a relu, that is about half of them.

#pragma once

#include <memory>

#include "kernels/simd/layers/convolution.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// Whether the problem is one pixel under a 1x1 kernel.
bool SuitsSparseRow(const ConvProblem& problem);

// NaN and infinity come out as in the reference.
std::unique_ptr<Convolution> MakeSparseRow(const ConvProblem& problem, const Packer& weights,
                                           VectorWidth width);

}  // namespace netparity::simd
