#pragma once

#include <cstdint>

#include "kernels/simd/vector_width.h"

namespace netparity::simd {

inline constexpr int64_t kMostPlanes = 4;

// Makes `count` channels-last pixels of as many values from each plane.
using Interleave = void (*)(const float* first_plane, int64_t plane_stride, int64_t count,
                            float* pixels);

// With `in_pairs`, an odd number of planes gets one more channel, of zeros.
Interleave InterleaveFor(int64_t planes, bool in_pairs, VectorWidth width);

}  // namespace netparity::simd
