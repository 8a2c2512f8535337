// The two passes over memory that batch norm and its gradient are made of.
#pragma once

#include <cstdint>

#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// Some of the elements of memory that is [outer][channels][inner].
struct ChannelRegion {
  int64_t channels;
  int64_t inner;
  int64_t outer_begin;
  int64_t outer_end;
  int64_t channel_begin;
  int64_t channel_end;
};

// For each channel, a * of_a + b * of_b + constant. Without b, `of_b` is not read.
struct ChannelFactors {
  const float* of_a;
  const float* of_b;
  const float* constant;
};

// Arrays with an element for each channel are indexed by the channel itself, not from the region's
// first.
struct ChannelKernels {
  // Adds the sum of a, and that of a * b. In float64, one pass gives a variance that is good even
  // where the mean is many times the deviation.
  void (*sum)(const ChannelRegion& region, const float* a, const float* b, double* sums,
              double* products);
  // `b` may be null, and `result` may be `a`.
  void (*combine)(const ChannelRegion& region, const float* a, const float* b,
                  const ChannelFactors& factors, float* result);
};

const ChannelKernels& ChannelKernelsFor(VectorWidth width);

}  // namespace netparity::simd
