// The two passes over memory that norms, their gradients and long averages are made of.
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

// For each channel, (x - centre) * of_x + other * of_other + constant. Without another tensor,
// `of_other` is not read and `centre` may be null.
struct ChannelFactors {
  const float* centre;
  const float* of_x;
  const float* of_other;
  const float* constant;
};

// For each channel, the sum of `other` and that of other * (x - pivot). With x as the other tensor
// and one of its values as the pivot, they give a variance that is good at any offset.
struct ChannelSums {
  const float* pivots;
  double* sums;
  double* products;
};

// Arrays with an element for each channel are indexed by the channel itself, not from the region's
// first.
struct ChannelKernels {
  // Adds to the sums, in float64.
  void (*sum)(const ChannelRegion& region, const float* x, const float* other,
              const ChannelSums& to);
  // Adds the rows of channels-last memory to a sum for each channel.
  void (*total)(const ChannelRegion& region, const float* x, double* sums);
  // `other` may be null, and `result` may be either tensor.
  void (*combine)(const ChannelRegion& region, const float* x, const float* other,
                  const ChannelFactors& factors, float* result);
};

const ChannelKernels& ChannelKernelsFor(VectorWidth width);

}  // namespace netparity::simd
