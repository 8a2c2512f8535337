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

// An activation of a block of values, or by default nothing. NaN and infinity come out as in the
// reference.
struct ActivationLoop {
  void (*run)(const ActivationLoop& loop, const float* x, float* result, int64_t rows,
              int64_t columns, int64_t stride) = nullptr;
  float alpha = 0;
  float beta = 0;

  explicit operator bool() const { return run != nullptr; }
  void InPlace(float* values, int64_t rows, int64_t columns, int64_t stride) const {
    if (run != nullptr) run(*this, values, values, rows, columns, stride);
  }
  void InPlace(float* values, int64_t count) const { InPlace(values, 1, count, count); }
};

// Nothing for a function that it lacks.
ActivationLoop ActivationLoopFor(const Unary& op, VectorWidth width);

}  // namespace netparity::simd
