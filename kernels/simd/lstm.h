// An LSTM layer in which each thread keeps some hidden units through all the steps, with their
// weights and cells. Only h passes between threads.

#pragma once

#include <cstdint>

#include "graph/tensor.h"
#include "kernels/simd/product.h"

namespace netparity::simd {

struct LstmProblem {
  int64_t time;
  int64_t batch;
  int64_t in;
  int64_t hidden;
};

// All are row-major.
struct LstmData {
  const float* x;
  const float* first_h;
  const float* first_c;
  float* y;
  float* last_h;
  float* last_c;
};

class LstmLayer {
 public:
  // The hidden units must fill whole panels.
  static bool Suits(const LstmProblem& problem) { return problem.hidden % kPanel == 0; }

  // The constants are those of the Lstm operator. It runs on at most the present number of OpenMP
  // threads.
  LstmLayer(const LstmProblem& problem, const Tensor& weights, const Tensor& state_weights,
            const Tensor& bias, VectorWidth width);

  size_t scratch_bytes() const { return steps_at_once_ * p_.batch * 4 * p_.hidden * sizeof(float); }
  void Run(const LstmData& data, void* scratch) const;

 private:
  // Hidden units [begin, end) at every step.
  void RunUnits(const LstmData& data, int64_t begin, int64_t end, float* gates) const;

  LstmProblem p_;
  VectorWidth width_;
  // The panels of the four gates take turns, so a run of columns holds all that some units need.
  Tensor weights_;
  Tensor state_weights_;
  Tensor bias_;
  int threads_;
  // The input's share of so many steps is one product.
  int64_t steps_at_once_;
};

}  // namespace netparity::simd
