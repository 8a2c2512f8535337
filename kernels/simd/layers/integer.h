// Convolutions and matrix products of 8-bit codes. Both factors are widened to 16 bits as they are
// read, so no sum saturates, as those of the instruction for 8-bit pairs do.
#pragma once

#include <vector>

#include "kernels/simd/codes.h"
#include "kernels/simd/layers/convolution.h"

namespace netparity::simd {

class IntegerConvolution {
 public:
  // Beyond so many terms, a sum may not fit 32 bits.
  static constexpr int64_t kMostTerms = INT32_MAX / (255 * 255);

  // From codes [out, in, taps], which less `middle` fit a signed byte.
  static Tensor Pack(const Tensor& codes, int32_t middle, VectorWidth width);

  // With a scale and a zero point for each output channel. That is less `middle` too.
  IntegerConvolution(const ConvProblem& problem, Tensor packed, std::span<const float> scales,
                     const std::vector<int32_t>& zeros, VectorWidth width);

  size_t scratch_bytes() const;
  void Run(const ConvData& data, Grid grid, void* scratch) const;

 private:
  void QuantizeLine(const float* x, Grid grid, int64_t line, int16_t* image) const;
  void RunBlock(const ConvData& data, float scale, const int16_t* image, int64_t block) const;

  ConvProblem p_;
  VectorWidth width_;
  Tensor packed_;
  // Both are padded to whole panels. Each zero point is there twice, and there are none if all are
  // 0.
  std::vector<float> scales_;
  std::vector<int16_t> zeros_;
  // Of the quantised image, which holds its padding, and an even number of channels.
  int64_t channels_;
  int64_t height_;
  int64_t line_pixels_;
  int64_t block_rows_;
  int threads_;
};

}  // namespace netparity::simd
