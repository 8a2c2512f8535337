// Matrix products of float32 rows with weights that stay in fewer bits, in strips of columns. A few
// rows widen each weight in a register. For more, a thread widens a strip into its cache.
#pragma once

#include <cstdint>

#include "kernels/simd/layers/product.h"

namespace netparity::simd {

struct TakenCount;

inline constexpr int64_t kStripColumns = 32;

class StripProduct : public Convolution {
 public:
  // For a problem that is a matrix product.
  StripProduct(const ConvProblem& problem, VectorWidth width);

  size_t scratch_bytes() const override;
  void Run(const ConvData& data, void* scratch) const override;

 protected:
  int64_t depth() const { return p_.in_channels; }

 private:
  // The row as MultiplyRow takes it. `room` holds twice the depth, padded to whole strips.
  virtual const float* PrepareRow(const float* x, float* /*room*/) const { return x; }
  // The rest are of the strip that starts at `column`. The row is finite.
  virtual void MultiplyRow(int64_t column, const float* row, float* sums) const = 0;
  // So much of the depth, as the panels that a Product reads. It starts at a multiple of 32.
  virtual void Widen(int64_t column, int64_t first, int64_t count, float* panels) const = 0;
  // Where it lies. It is only prefetched, and may be the one past the last.
  virtual const void* Start(int64_t column) const = 0;

  int64_t RowFloats() const;
  int64_t ThreadFloats() const;
  void RunRows(const ConvData& data, TakenCount& taken, float* room) const;
  void RunPanels(const ConvData& data, int64_t row, int64_t rows, int64_t column,
                 float* panels) const;

  ConvProblem p_;
  Multiply multiply_;
  int threads_;
  // Those that are widened at a time.
  int64_t panel_columns_ = kStripColumns;
};

}  // namespace netparity::simd
