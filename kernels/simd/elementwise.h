#pragma once

#include <cstdint>

#include "graph/ops/elementwise.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// result[i] = step(a[i], b[i]) for `count` elements. For a Unary, give a twice.
using StepLoop = void (*)(const float* a, const float* b, float* result, int64_t count);

// For the steps that a Formula accepts, and a few more; otherwise null. NaN and infinity come out
// as in the reference.
StepLoop StepLoopFor(const PostOps::Step& step, VectorWidth width);

}  // namespace netparity::simd
