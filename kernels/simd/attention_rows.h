// Attention for a few queries, where the time goes into reading the keys and the values. Those are
// read once for all the queries that share them. Any thread may take a part of the keys.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/simd/attention.h"

namespace netparity::simd {

// A mask at or below the first hides its key, as long as another is above the second.
inline constexpr float kHidden = -1e38F;
inline constexpr float kOpen = -1e30F;

// Of a stretch of one row of a mask.
struct Sight {
  // All outside is hidden.
  int64_t begin = 0;
  int64_t end = 0;
  bool has_open = false;
  bool has_nan_or_infinity = false;  // Minus infinity aside.
};

struct Query {
  const float* q;
  // From the run's mask to this query's row.
  int64_t mask_offset;
};

// What one query has gathered from some keys is so many floats: its largest score, the sum of the
// weights exp(score - largest), and the sum of the values times those.
inline int64_t PartialFloats(const AttentionProblem& p) { return 2 + p.value_width; }

// The elements of each query, key, value and row of the mask are neighbours, and all are finite
// but for minus infinity in the mask.
struct AttentionRowKernels {
  Sight (*look)(const float* mask, int64_t count);
  // Writes a partial for each query.
  void (*attend)(const AttentionProblem& p, std::span<const Query> queries, const KeyRun& run,
                 float scale, float* partials);
  // Of one query's partials, which lie `stride` apart.
  void (*merge)(const AttentionProblem& p, const float* partials, int64_t count, int64_t stride,
                float* result);
};

const AttentionRowKernels& AttentionRowKernelsFor(VectorWidth width);

}  // namespace netparity::simd
