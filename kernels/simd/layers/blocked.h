// Matrix products of float32 rows with weights that stay packed in 4 or 8 bits. Nothing is rounded
// but as float32 rounds it.
#pragma once

#include <memory>

#include "kernels/simd/layers/convolution.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

struct BlockedFormat {
  // 4 or 8.
  int bits;
  // The least code of the weights' type.
  int32_t lowest;
  // So many codes along the depth share a scale. It is a multiple of 8, or else the whole depth.
  int64_t block;
};

// From [out, in], which may be releasable. `check` sees a few rows at a time, and may throw.
Tensor PackBlockedCodes(const Tensor& codes, const BlockedFormat& format,
                        const std::function<void(const Tensor&)>& check);
// From the scales or the zero points, [out, blocks]. Zero points that are all alike become one.
Tensor PackBlockedEntries(const Tensor& entries, const BlockedFormat& format, int64_t depth,
                          bool are_zeros);

struct BlockedWeights {
  BlockedFormat format;
  Tensor codes;
  Tensor scales;
  Tensor zeros;
};

// For a problem that is a matrix product.
std::unique_ptr<Convolution> MakeBlocked(const ConvProblem& problem, BlockedWeights weights,
                                         VectorWidth width);

}  // namespace netparity::simd
