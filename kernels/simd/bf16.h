#pragma once

#include <cstdint>

#include "kernels/simd/layers/product.h"

namespace netparity::simd {

// Rounds to the nearest bfloat16, ties to even, with denormals as zero as the processor takes them.
// Packs two into each word of `pairs`. An odd count is filled up with a zero.
using RoundToPairs = void (*)(const float* values, int64_t count, float* pairs);
RoundToPairs RoundToPairsFor(VectorWidth width, Word word);

}  // namespace netparity::simd
