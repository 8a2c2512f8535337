// Float32 values that 16 bits hold exactly, as do the weights of a model that was trained in those.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "graph/tensor.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// Whether all its values are finite and fit. It may be releasable.
bool FitsBf16(const Tensor& floats);
bool FitsF16(const Tensor& floats);

// For a value that fits the type, which is kBf16 or kF16.
inline uint16_t HalfBits(float value, DType type) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (type == DType::kBf16) return bits >> 16;
  constexpr uint32_t kDifferenceOfBiases = 127 - 15;
  const uint32_t magnitude = std::abs(value) < 0x1p-14F
                                 ? static_cast<uint32_t>(std::abs(value) * 0x1p24F)
                                 : ((bits & INT32_MAX) >> 13) - (kDifferenceOfBiases << 10);
  return (bits >> 31 << 15) | magnitude;
}

struct HalfKernels {
  void (*widen)(const uint16_t* halves, int64_t count, float* result);
  // These two take a strip of weights, [depth][kStripColumns].
  void (*multiply_row)(const uint16_t* strip, const float* x, int64_t depth, float* sums);
  void (*widen_into_panels)(const uint16_t* strip, int64_t depth, float* panels);
};

const HalfKernels& HalfKernelsFor(DType type, VectorWidth width);

}  // namespace netparity::simd
