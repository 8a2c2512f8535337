// The matrix product at the heart of the direct and the Winograd convolution.

#pragma once

#include <cstdint>

#include "kernels/simd/layers/convolution.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// Columns of weights come in panels of one cache line: [columns / 16][depth][16], padded with
// zeros.
inline constexpr int64_t kPanel = 16;

// What each 32-bit word of the two factors holds.
enum class Word : std::uint8_t {
  kFloat,
  // Two bfloat16 values that are neighbours in depth.
  kBf16Pair,
  // The same, multiplied by the processor's own instruction. It must have AVX512-BF16.
  kNativeBf16Pair,
};

// result [rows][columns] = activation(x [rows][depth] * weights + bias + addend).
struct Product {
  const float* x;
  int64_t rows;
  // Row i starts at x + i / line_rows * line_stride + i % line_rows * row_stride.
  int64_t row_stride;
  int64_t line_rows = INT64_MAX;
  int64_t line_stride = 0;
  // Its depth is so many runs of words.
  int64_t run_length;
  int64_t runs = 1;
  int64_t run_stride = 0;

  const float* weights;
  int64_t columns;
  // If not 0, the columns go in groups of so many whole panels, and each group's rows of x start a
  // depth further on.
  int64_t group_columns = 0;
  // Those that the caller needs next are fetched from memory meanwhile. They need not exist.
  const float* next_weights;

  float* result;
  // Also the addend's.
  int64_t result_stride;
  const float* bias = nullptr;
  const float* addend = nullptr;
  Activation activation;
};

// On the calling thread. NaN and infinity come out as in the reference.
using Multiply = void (*)(const Product& product);
Multiply MultiplyFor(VectorWidth width, Word word = Word::kFloat);

}  // namespace netparity::simd
