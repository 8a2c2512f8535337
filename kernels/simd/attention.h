// softmax(q k * scale + mask) v for a block of queries at a time, whose scores stay in the cache.
// NaN and infinity come out as in the reference.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// One head's matrix. Strides are in elements, and may be 0.
struct MatrixStrides {
  int64_t row = 0;
  int64_t column = 0;
};

struct AttentionProblem {
  int64_t queries;
  // At most, in all runs.
  int64_t keys;
  int64_t key_width;
  int64_t value_width;
  // [queries, key_width], [queries, keys], [queries, value_width]
  MatrixStrides q, mask, result;
  bool nan_to_zero;
};

// Keys that lie evenly apart, with their values.
struct KeyRun {
  int64_t count = 0;
  const float* k = nullptr;
  const float* v = nullptr;
  // Its first column of the mask. May be null.
  const float* mask = nullptr;
  // [key_width, count], [count, value_width]
  MatrixStrides k_strides, v_strides;

  KeyRun Part(int64_t first, int64_t end, const MatrixStrides& mask_strides) const {
    return {end - first,
            k + (first * k_strides.column),
            v + (first * v_strides.row),
            mask == nullptr ? nullptr : mask + (first * mask_strides.column),
            k_strides,
            v_strides};
  }
};

struct AttentionHead {
  const float* q;
  // A cache and what is new, or one run and an empty one.
  std::array<KeyRun, 2> runs;
  float* result;
  float scale;
  // Whether q, k and v are known to be finite.
  bool finite;
};

// How many queries are taken at a time.
int64_t AttentionBlock(VectorWidth width);
int64_t AttentionScratchFloats(const AttentionProblem& problem, VectorWidth width);

// Computes the rows of the block of queries that starts at `first`, on the calling thread.
void RunAttentionBlock(const AttentionProblem& problem, const AttentionHead& head, int64_t first,
                       float* scratch, VectorWidth width);

}  // namespace netparity::simd
