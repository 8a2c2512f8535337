// Convolutions and matrix products of 8-bit codes. The instruction that multiplies bytes adds them
// in pairs, and saturates at 16 bits. It is used only for weights with which that cannot happen.
// For others, both factors are widened to 16 bits as they are read.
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
  static Tensor Pack(const Tensor& codes, int32_t middle, bool has_zeros, VectorWidth width);

  // With a scale and a zero point for each output channel. That is less `middle` too.
  IntegerConvolution(const ConvProblem& problem, Tensor packed, std::span<const float> scales,
                     const std::vector<int32_t>& zeros, VectorWidth width);

  size_t scratch_bytes() const;
  void Run(const ConvData& data, Grid grid, void* scratch) const;

 private:
  template <typename Count>
  void QuantizeLine(const float* x, Grid grid, int64_t line, Count* image) const;
  void RunBlock(const ConvData& data, Grid grid, const uint8_t* image, int64_t block) const;

  ConvProblem p_;
  VectorWidth width_;
  Tensor packed_;
  // Of each value of the quantised image: 1, or 2 if they are widened.
  int64_t value_bytes_;
  // Both are padded to whole panels. Each zero point is there twice, and there are none if all are
  // 0.
  std::vector<float> scales_;
  std::vector<int16_t> zeros_;
  // Of the quantised image, which holds its padding, and whole words of channels.
  int64_t channels_;
  int64_t height_;
  int64_t line_pixels_;
  // Where the window of each row of the result starts in it.
  std::vector<int64_t> starts_;
  int64_t block_rows_;
  int threads_;
};

}  // namespace netparity::simd
