// A 3x3, stride-1 convolution by Winograd's F(4x4, 3x3), which needs a quarter of the
// multiplications. oneDNN has none for x86.
//
// It spreads NaN and infinity over a whole tile, so it is only for finite data.
#pragma once

#include <cmath>
#include <span>

#include "graph/tensor.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// Images are channels-last.
struct ConvProblem {
  int64_t batch;
  int64_t in_channels;
  int64_t in_height;
  int64_t in_width;
  int64_t out_channels;
  int64_t out_height;
  int64_t out_width;
  int64_t pad_top;
  int64_t pad_left;
  // The result is clamped to these, last of all.
  float low = -INFINITY;
  float high = INFINITY;
};

struct ConvData {
  const float* x;
  // Both may be null. The addend may be the result's own memory.
  const float* bias;
  const float* addend;
  float* result;
};

struct WinogradPhases;

class WinogradConv {
 public:
  // Whether it can do the problem, and should beat a direct convolution. A fixed rule, so that
  // results do not depend on timing.
  static bool Suits(const ConvProblem& problem);

  // `weights` is [out, in, 3, 3]. It runs on at most the present number of OpenMP threads.
  WinogradConv(const ConvProblem& problem, std::span<const float> weights, VectorWidth width);

  size_t scratch_bytes() const;
  void Run(const ConvData& data, void* scratch) const;

 private:
  // Takes tiles [first, first + count) through the three phases, as part `part` of `parts` threads.
  void RunBlock(const ConvData& data, float* scratch, int64_t first, int64_t count, int64_t part,
                int64_t parts) const;
  int64_t PointStride(int64_t channels) const;
  int64_t BlockFloats() const;

  ConvProblem problem_;
  const WinogradPhases* phases_;
  // [36][out / 16][in][16]
  Tensor weights_;
  // What a tile reads in place of padding, and the bias if there is none.
  Tensor zeros_;
  int threads_;
  // Whether the threads share each block, rather than take blocks of their own.
  bool shared_blocks_;
  int64_t block_tiles_;
};

}  // namespace netparity::simd
