#include "kernels/simd/layers/sparse_row.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "kernels/memory.h"
#include "kernels/simd/layers/product.h"
#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/layers/sparse_row.cc"
#include <hwy/foreach_target.h>
#include <omp.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// So many streams of weights keep the memory busy.
constexpr int64_t kStreams = 8;

// sums += factors [kStreams] * rows [kStreams][columns], which are whole panels.
HWY_INLINE void AddRows(const std::array<float, kStreams>& factors,
                        const std::array<const float*, kStreams>& rows, int64_t columns,
                        float* sums) {
  Vectors<kStreams> splats;
  for (int64_t i = 0; i < kStreams; ++i) splats[i] = hn::Set(kTag, factors[i]);
  for (int64_t column = 0; column < columns; column += kLanes) {
    Vector part = hn::Zero(kTag);
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kStreams; ++i)
      part = hn::MulAdd(splats[i], hn::LoadU(kTag, rows[i] + column), part);
    hn::StoreU(hn::Add(part, hn::LoadU(kTag, sums + column)), kTag, sums + column);
  }
}

// sums [columns] = x [depth] * weights [depth][columns]
[[maybe_unused]] void MultiplyRow(const float* x, const float* weights, int64_t depth,
                                  int64_t columns, bool skips_zeros, const float* zeros,
                                  float* sums) {
  std::fill_n(sums, columns, 0);
  for (int64_t k = 0; k < depth;) {
    std::array<float, kStreams> factors{};
    std::array<const float*, kStreams> rows{};
    rows.fill(zeros);
    for (int64_t count = 0; count < kStreams && k < depth; ++k) {
      if (skips_zeros && x[k] == 0) continue;
      factors[count] = x[k];
      rows[count++] = weights + (k * columns);
    }
    AddRows(factors, rows, columns, sums);
  }
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {
namespace {

class SparseRow final : public Convolution {
 public:
  SparseRow(const ConvProblem& problem, const Packer& weights, VectorWidth width)
      : p_(problem),
        multiply_(NETPARITY_FOR_WIDTH(width, MultiplyRow)),
        columns_(CeilDiv(p_.out_channels, kPanel) * kPanel),
        weights_(weights("rows", std::bind_front(&SparseRow::Pack, this))),
        zeros_(Tensor::Filled({DType::kF32, {columns_}}, 0)),
        threads_(p_.in_channels * columns_ < kLeastParallelWork ? 1 : omp_get_max_threads()) {}

  size_t scratch_bytes() const override { return threads_ * columns_ * sizeof(float); }

  // The threads split the depth, so that each reads long rows.
  void Run(const ConvData& data, void* scratch) const override {
    auto* sums = static_cast<float*>(scratch);
#pragma omp parallel for num_threads(threads_) schedule(static) default(none) shared(data, sums)
    for (int part = 0; part < threads_; ++part) {
      const int64_t begin = p_.in_channels * part / threads_;
      const int64_t end = p_.in_channels * (part + 1) / threads_;
      multiply_(data.x + begin, weights_.values<float>().data() + (begin * columns_), end - begin,
                columns_, data.finite, zeros_.values<float>().data(), sums + (part * columns_));
    }
    for (int64_t column = 0; column < p_.out_channels; ++column) {
      float y = data.bias == nullptr ? 0 : data.bias[column];
      for (int64_t part = 0; part < threads_; ++part) y += sums[(part * columns_) + column];
      if (data.addend != nullptr) y += data.addend[column];
      data.result[column] = std::min(std::max(y, p_.activation.low), p_.activation.high);
    }
    p_.activation.loop.InPlace(data.result, p_.out_channels);
    ApplyFactor(data, 0, 1, p_.out_channels, 0);
  }

 private:
  static constexpr int64_t kLeastParallelWork = 65536;

  Tensor Pack(const ConvWeights& weights) const {
    Tensor packed = AllocateBuffer({DType::kF32, {p_.in_channels, columns_}});
    float* to = packed.mutable_values<float>().data();
    // A transposition, so it goes by squares of cache lines.
#pragma omp parallel for default(none) shared(weights, to)
    for (int64_t first = 0; first < p_.in_channels; first += kPanel) {
      const int64_t end = std::min(first + kPanel, p_.in_channels);
      for (int64_t panel = 0; panel < columns_; panel += kPanel) {
        for (int64_t i = first * kPanel; i < end * kPanel; ++i) {
          const int64_t in = i / kPanel;
          const int64_t out = panel + (i % kPanel);
          to[(in * columns_) + out] =
              out < p_.out_channels
                  ? weights.data[(out * weights.out_stride) + (in * weights.in_stride)]
                  : 0;
        }
      }
    }
    return packed;
  }

  ConvProblem p_;
  decltype(&N_SSE2::MultiplyRow) multiply_;
  int64_t columns_;
  Tensor weights_;
  Tensor zeros_;
  int threads_;
};

}  // namespace

bool SuitsSparseRow(const ConvProblem& p) {
  return p.out_pixels() == 1 && p.taps() == 1 && p.pad_top + p.pad_left == 0;
}

std::unique_ptr<Convolution> MakeSparseRow(const ConvProblem& problem, const Packer& weights,
                                           VectorWidth width) {
  return std::make_unique<SparseRow>(problem, weights, width);
}

}  // namespace netparity::simd
#endif
