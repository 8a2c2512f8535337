// Normalising and rotating lines of any length. NaN and infinity come out as in the reference.
#pragma once

#include <cstdint>

#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// (x - centre) * factor + constant has mean 0 and variance 1.
struct Standardization {
  float centre;
  float factor;
  float constant;
};

// In each of them, `result` may be `x`.
struct LineKernels {
  // One row, which is then scaled and shifted element by element.
  void (*standardize)(const float* x, int64_t length, Standardization by, const float* scales,
                      const float* shifts, float* result);
  // One row over the root of its mean square, times the scales.
  void (*normalize)(const float* x, int64_t length, float epsilon, const float* scales,
                    float* result);
  // Of the front half of a row: result = x * cosines - back * sines. The back half then takes the
  // tables from `table_offset` on. Here `result` is not `x`.
  void (*rotate)(const float* x, int64_t half, const float* cosines, const float* sines,
                 int64_t table_offset, float* result);
  // Rows that follow each other. Sums are in float64, here and below.
  void (*softmax_of_rows)(const float* x, int64_t rows, int64_t length, bool is_log, float* result);
  // Neighbouring columns, whose elements lie `stride` apart.
  void (*softmax_of_columns)(const float* x, int64_t columns, int64_t length, int64_t stride,
                             bool is_log, float* result);
};

const LineKernels& LineKernelsFor(VectorWidth width);

}  // namespace netparity::simd
