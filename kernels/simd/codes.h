// Passes over float32 values that quantising needs.
#pragma once

#include <cstdint>

#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// The values that codes stand for: from `low` to `high` steps of `scale`.
struct Grid {
  float scale;
  float low;
  float high;
};

struct Extremes {
  float least = 0;
  float most = 0;
};

struct CodeLoops {
  // Moves each value to the nearest of the grid. The result may be x itself.
  void (*snap)(const float* x, int64_t count, Grid grid, float* result);
  // The same, as numbers of steps.
  void (*count_steps)(const float* x, int64_t count, Grid grid, int16_t* result);
  // The same, counted from the lowest.
  void (*count_from_low)(const float* x, int64_t count, Grid grid, uint8_t* result);
  // With 0, and without NaN.
  Extremes (*extremes)(const float* x, int64_t count);
};
CodeLoops CodeLoopsFor(VectorWidth width);

}  // namespace netparity::simd
