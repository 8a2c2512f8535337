// softmax(q k * scale + mask) v for a block of queries at a time, whose scores stay in the cache.
// NaN and infinity come out as in the reference.
#pragma once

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
  int64_t keys;
  int64_t key_width;
  int64_t value_width;
  // [queries, key_width], [key_width, keys], [keys, value_width], [queries, keys], [queries,
  // value_width]
  MatrixStrides q, k, v, mask, result;
  bool nan_to_zero;
};

struct AttentionHead {
  const float* q;
  const float* k;
  const float* v;
  // May be null.
  const float* mask;
  float* result;
  float scale;
  // Whether all of those are known to be finite.
  bool finite;
};

// How many queries are taken at a time.
int64_t AttentionBlock(VectorWidth width);
int64_t AttentionScratchFloats(const AttentionProblem& problem, VectorWidth width);

// Computes the rows of the block of queries that starts at `first`, on the calling thread.
void RunAttentionBlock(const AttentionProblem& problem, const AttentionHead& head, int64_t first,
                       float* scratch, VectorWidth width);

}  // namespace netparity::simd
