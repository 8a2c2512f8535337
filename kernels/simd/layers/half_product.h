// A matrix product whose weights are stored in 16 bits, because those hold them exactly. Reading
// the weights is nearly all the time that one row takes.
#pragma once

#include <memory>

#include "kernels/simd/layers/convolution.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// The weights fit `type`, as in halves.h.
std::unique_ptr<Convolution> MakeHalfProduct(const ConvProblem& problem, const Packer& weights,
                                             DType type, VectorWidth width);

}  // namespace netparity::simd
