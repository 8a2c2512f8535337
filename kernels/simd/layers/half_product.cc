#include "kernels/simd/layers/half_product.h"

#include <algorithm>

#include "kernels/memory.h"
#include "kernels/simd/halves.h"
#include "kernels/simd/layers/strips.h"

namespace netparity::simd {
namespace {

// As [strips][depth][kStripColumns], padded with zeros.
Tensor Pack(const ConvProblem& p, DType type, const ConvWeights& weights) {
  const int64_t strips = CeilDiv(p.out_channels, kStripColumns);
  Tensor packed = AllocateBuffer({type, {strips, p.in_channels, kStripColumns}});
  auto* start = static_cast<uint16_t*>(packed.mutable_data());
#pragma omp parallel for default(none) shared(p, type, weights, strips, start)
  for (int64_t strip = 0; strip < strips; ++strip) {
    const int64_t columns =
        std::min(int64_t{kStripColumns}, p.out_channels - (strip * kStripColumns));
    const float* from = weights.data + (strip * kStripColumns * weights.out_stride);
    uint16_t* to = start + (strip * p.in_channels * kStripColumns);
    for (int64_t in = 0; in < p.in_channels; ++in, from += weights.in_stride, to += kStripColumns) {
      for (int64_t i = 0; i < columns; ++i) to[i] = HalfBits(from[i * weights.out_stride], type);
      std::fill(to + columns, to + kStripColumns, 0);
    }
  }
  return packed;
}

class HalfProduct final : public StripProduct {
 public:
  HalfProduct(const ConvProblem& problem, const Packer& weights, DType type, VectorWidth width)
      : StripProduct(problem, width),
        kernels_(&HalfKernelsFor(type, width)),
        weights_(weights(type == DType::kBf16 ? "strips of bf16" : "strips of f16",
                         std::bind_front(Pack, problem, type))) {}

 private:
  const uint16_t* StripAt(int64_t column) const {
    return static_cast<const uint16_t*>(weights_.data()) + (column * depth());
  }

  void MultiplyRow(int64_t column, const float* row, float* sums) const override {
    kernels_->multiply_row(StripAt(column), row, depth(), sums);
  }

  void Widen(int64_t column, int64_t first, int64_t count, float* panels) const override {
    kernels_->widen_into_panels(StripAt(column) + (first * kStripColumns), count, panels);
  }

  const void* Start(int64_t column) const override { return StripAt(column); }

  const HalfKernels* kernels_;
  Tensor weights_;
};

}  // namespace

std::unique_ptr<Convolution> MakeHalfProduct(const ConvProblem& problem, const Packer& weights,
                                             DType type, VectorWidth width) {
  return std::make_unique<HalfProduct>(problem, weights, type, width);
}

}  // namespace netparity::simd
