// What our own convolution kernels share.

#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "graph/tensor.h"
#include "kernels/simd/elementwise.h"

namespace netparity::simd {

// What a layer does last, after its bias and its addend.
struct Activation {
  float low = -INFINITY;
  float high = INFINITY;
  // For one that is no clamp.
  ActivationLoop loop;
};

// Images are channels-last. A matrix product is the convolution of one column of pixels.
struct ConvProblem {
  int64_t batch = 1;
  int64_t in_channels;
  int64_t in_height;
  int64_t in_width = 1;
  int64_t out_channels;
  int64_t out_height;
  int64_t out_width = 1;
  int64_t kernel_height = 1;
  int64_t kernel_width = 1;
  int64_t stride_down = 1;
  int64_t stride_across = 1;
  int64_t pad_top = 0;
  int64_t pad_left = 0;
  Activation activation;
  // Only Winograd's method takes other values of these two. Groups have as many channels in as out.
  int64_t dilation = 1;
  int64_t groups = 1;

  bool is_plain() const { return dilation == 1 && groups == 1; }
  int64_t taps() const { return kernel_height * kernel_width; }
  int64_t out_pixels() const { return batch * out_height * out_width; }
  bool is_matrix_product() const {
    return in_width == 1 && out_width == 1 && in_height == out_height && taps() == 1 &&
           stride_down == 1 && pad_top + pad_left == 0;
  }
};

// Weight (out, in, tap) is data[out * out_stride + in * in_stride + tap].
struct ConvWeights {
  const float* data;
  int64_t out_stride;
  int64_t in_stride;
};

// Gives pack(weights), or what an earlier kernel got for the same weights and `format`. So a
// packing must depend on nothing but those two.
using Packer = std::function<Tensor(std::string_view format,
                                    const std::function<Tensor(const ConvWeights&)>& pack)>;

// Some channels of an image, which lie in another: its pixel (row, column) is pixel (rows[row],
// columns[column]) of that.
struct ImagePart {
  const float* x;
  int64_t channels;
  int64_t height;
  int64_t width;
  const int64_t* rows;
  const int64_t* columns;
};

struct ConvData {
  const float* x;
  // Both may be null. The addend may be the result's own memory.
  const float* bias;
  const float* addend;
  float* result;
  // Whether the operands and the weights are known to hold no NaN or infinity.
  bool finite;
  // Only for a matrix product, and may be null. It multiplies the activation's result.
  const float* factor = nullptr;
  // Only for Winograd's method. If there are any, they take the place of x.
  std::span<const ImagePart> parts;
};

// Does that for a block of the result, which starts at element `corner`.
inline void ApplyFactor(const ConvData& data, int64_t corner, int64_t rows, int64_t columns,
                        int64_t stride) {
  for (int64_t start = corner; data.factor != nullptr && rows-- > 0; start += stride) {
    for (int64_t i = start; i < start + columns; ++i) data.result[i] *= data.factor[i];
  }
}

// With its weights packed. It runs on at most as many OpenMP threads as there were when it was
// made.
class Convolution {
 public:
  virtual ~Convolution() = default;
  virtual size_t scratch_bytes() const = 0;
  virtual void Run(const ConvData& data, void* scratch) const = 0;
};

// One that can also give a part of its result. Each value is the same either way.
class LineConvolution : public Convolution {
 public:
  virtual size_t line_scratch_bytes() const { return 0; }
  // On the calling thread. Lines count through the whole batch. It touches only those lines of the
  // result, and those of x that their windows cover.
  virtual void RunLines(const ConvData& data, int64_t first, int64_t end, void* scratch) const = 0;
};

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace netparity::simd
