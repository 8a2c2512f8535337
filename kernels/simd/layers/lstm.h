// An LSTM layer that takes a block of hidden units at a time from its products to its new state.
// Threads meet once a step.

#pragma once

#include <cstdint>

#include "graph/tensor.h"
#include "kernels/simd/layers/product.h"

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
  // Whether the inputs and the constants are known to hold no NaN or infinity.
  bool finite;
};

class LstmLayer {
 public:
  // The hidden units must fill whole panels.
  static bool Suits(const LstmProblem& problem) { return problem.hidden % kPanel == 0; }

  // For each of the Lstm operator's three constants.
  static Tensor Pack(const Tensor& weights);

  // The constants are packed. It runs on at most the present number of OpenMP
  // threads.
  LstmLayer(const LstmProblem& problem, Tensor weights, Tensor state_weights, Tensor bias,
            VectorWidth width);

  size_t scratch_bytes() const;
  void Run(const LstmData& data, void* scratch) const;

 private:
  int64_t FirstUnit(int64_t block) const { return p_.hidden / kPanel * block / blocks_ * kPanel; }
  int64_t MostUnits() const { return CeilDiv(p_.hidden / kPanel, blocks_) * kPanel; }

  // The weights of block `next` are fetched meanwhile.
  void RunBlock(const LstmData& data, int64_t t, int64_t block, int64_t next,
                float* all_gates) const;

  LstmProblem p_;
  VectorWidth width_;
  // The panels of the four gates take turns, so a run of columns holds all that some units need.
  Tensor weights_;
  Tensor state_weights_;
  Tensor bias_;
  int threads_;
  int64_t blocks_;
  // The input's share of so many steps is one product.
  int64_t steps_at_once_;
};

}  // namespace netparity::simd
