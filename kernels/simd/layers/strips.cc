#include "kernels/simd/layers/strips.h"

#include <omp.h>

#include <algorithm>
#include <array>

#include "kernels/simd/layers/shares.h"

namespace netparity::simd {
namespace {

constexpr int64_t kLeastParallelWork = 1 << 16;
constexpr int64_t kMostSingleRows = 3;
// So many rows, and a strip so deep, stay in the cache. The depth also bounds the chains of sums.
constexpr int64_t kBlockRows = 192;
constexpr int64_t kBlockDepth = 2048;

}  // namespace

StripProduct::StripProduct(const ConvProblem& problem, VectorWidth width)
    : p_(problem),
      multiply_(MultiplyFor(width)),
      threads_(p_.out_pixels() * p_.out_channels * depth() < kLeastParallelWork
                   ? 1
                   : omp_get_max_threads()) {
  // AVX-512 has the registers for two strips, if those still share out evenly.
  constexpr int64_t kMany = 12;
  const int64_t pairs =
      CeilDiv(p_.out_pixels(), kBlockRows) * CeilDiv(p_.out_channels, 2 * kStripColumns);
  if (width == VectorWidth::kAvx512 && (pairs % threads_ == 0 || pairs >= kMany * threads_))
    panel_columns_ *= 2;
}

size_t StripProduct::scratch_bytes() const { return threads_ * ThreadFloats() * sizeof(float); }

int64_t StripProduct::RowFloats() const {
  return 2 * CeilDiv(depth(), kStripColumns) * kStripColumns;
}

int64_t StripProduct::ThreadFloats() const {
  return std::max(kMostSingleRows * RowFloats(), panel_columns_ * std::min(depth(), kBlockDepth));
}

// Who computes a strip makes no difference to its values.
void StripProduct::Run(const ConvData& data, void* scratch) const {
  TakenCount taken;
#pragma omp parallel num_threads(threads_) default(none) shared(data, scratch, taken)
  {
    float* own = static_cast<float*>(scratch) + (omp_get_thread_num() * ThreadFloats());
    const int64_t rows = p_.out_pixels();
    // A row takes a zero point's share off its sum, which would make NaN of an infinity.
    if (rows <= kMostSingleRows && data.finite) {
      RunRows(data, taken, own);
    } else {
      const int64_t blocks = CeilDiv(rows, kBlockRows);
      const int64_t strips = CeilDiv(p_.out_channels, panel_columns_);
      TakeRuns(taken, blocks * strips, [&](int64_t item) {
        const int64_t first = item / strips * rows / blocks;
        const int64_t end = ((item / strips) + 1) * rows / blocks;
        RunPanels(data, first, end - first, item % strips * panel_columns_, own);
      });
    }
  }
}

void StripProduct::RunRows(const ConvData& data, TakenCount& taken, float* room) const {
  std::array<const float*, kMostSingleRows> rows{};
  for (int64_t row = 0; row < p_.out_pixels(); ++row)
    rows[row] = PrepareRow(data.x + (row * depth()), room + (row * RowFloats()));
  TakeRuns(taken, CeilDiv(p_.out_channels, kStripColumns), [&](int64_t strip) {
    const int64_t column = strip * kStripColumns;
    const int64_t count = std::min(kStripColumns, p_.out_channels - column);
    for (int64_t row = 0; row < p_.out_pixels(); ++row) {
      std::array<float, kStripColumns> sums{};
      MultiplyRow(column, rows[row], sums.data());
      const int64_t place = (row * p_.out_channels) + column;
      float* y = data.result + place;
      for (int64_t i = 0; i < count; ++i) {
        const float sum = sums[i] + (data.bias == nullptr ? 0 : data.bias[column + i]) +
                          (data.addend == nullptr ? 0 : data.addend[place + i]);
        y[i] = std::min(std::max(sum, p_.activation.low), p_.activation.high);
      }
      p_.activation.loop.InPlace(y, count);
      ApplyFactor(data, place, 1, count, 0);
    }
  });
}

void StripProduct::RunPanels(const ConvData& data, int64_t row, int64_t rows, int64_t column,
                             float* panels) const {
  const int64_t corner = (row * p_.out_channels) + column;
  Product product = {
      .rows = rows,
      .row_stride = depth(),
      .weights = panels,
      .columns = std::min(panel_columns_, p_.out_channels - column),
      .next_weights = static_cast<const float*>(Start(
          column + (CeilDiv(std::min(panel_columns_, p_.out_channels - column), kStripColumns) *
                    kStripColumns))),
      .result = data.result + corner,
      .result_stride = p_.out_channels,
      .bias = data.bias == nullptr ? nullptr : data.bias + column,
      .addend = data.addend == nullptr ? nullptr : data.addend + corner};
  for (int64_t first = 0; first < depth(); first += kBlockDepth) {
    product.x = data.x + (row * depth()) + first;
    product.run_length = std::min(kBlockDepth, depth() - first);
    if (first + kBlockDepth >= depth()) product.activation = p_.activation;
    for (int64_t done = 0; done < product.columns; done += kStripColumns)
      Widen(column + done, first, product.run_length, panels + (done * product.run_length));
    multiply_(product);
    product.bias = nullptr;
    product.addend = product.result;
  }
  ApplyFactor(data, corner, rows, product.columns, p_.out_channels);
}

}  // namespace netparity::simd
