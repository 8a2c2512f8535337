#include "kernels/simd/winograd_phases.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/winograd_phases.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kVectorsInPanel = kPanel / kLanes;

constexpr int64_t kMostPanels = std::max<int64_t>(kTileVectors / kVectorsInPanel, 1);

// Row p holds the coefficients of x (x^2 - 1/2) (x^2 - 2) without the factor of point p.
HWY_INLINE Vectors<kTileIn> InputTransform(const Vectors<kTileIn>& d) {
  const Vector near_even = hn::MulAdd(Splat(-2), d[2], d[4]);
  const Vector near_odd = hn::MulAdd(Splat(-2), d[1], d[3]);
  const Vector far_even = hn::MulAdd(Splat(-0.5), d[2], d[4]);
  const Vector far_odd = hn::MulAdd(Splat(-0.5), d[1], d[3]);
  return {hn::MulAdd(Splat(-2.5), d[2], hn::Add(d[0], d[4])),
          hn::MulAdd(Splat(kNear), near_odd, near_even),
          hn::NegMulAdd(Splat(kNear), near_odd, near_even),
          hn::MulAdd(Splat(kFar), far_odd, far_even),
          hn::NegMulAdd(Splat(kFar), far_odd, far_even),
          hn::MulAdd(Splat(-2.5), d[3], hn::Add(d[1], d[5]))};
}

// Row i holds the points to the power i.
HWY_INLINE Vectors<kTileOut> OutputTransform(const Vectors<kTileIn>& m) {
  const Vector near_even = hn::Add(m[1], m[2]);
  const Vector near_odd = hn::Mul(Splat(kNear), hn::Sub(m[1], m[2]));
  const Vector far_even = hn::Add(m[3], m[4]);
  const Vector far_odd = hn::Mul(Splat(kFar), hn::Sub(m[3], m[4]));
  return {hn::Add(m[0], hn::Add(near_even, far_even)), hn::Add(near_odd, far_odd),
          hn::MulAdd(Splat(0.5), near_even, hn::Add(far_even, far_even)),
          hn::MulAdd(Splat(0.5), near_odd, hn::MulAdd(Splat(2), far_odd, m[5]))};
}

void TransformInput(const ConvProblem& p, const TilePosition& tile, const float* x,
                    const float* zeros, float* points, int64_t stride) {
  std::array<const float*, kPoints> pixels{};
  for (int64_t i = 0; i < kPoints; ++i) {
    const int64_t row = tile.row + (i / kTileIn) - p.pad_top;
    const int64_t column = tile.column + (i % kTileIn) - p.pad_left;
    const bool inside = 0 <= row && row < p.in_height && 0 <= column && column < p.in_width;
    const int64_t pixel = (((tile.image * p.in_height) + row) * p.in_width) + column;
    pixels[i] = inside ? x + (pixel * p.in_channels) : zeros;
  }
  for (int64_t c = 0; c < p.in_channels; c += kLanes) {
    std::array<Vectors<kTileIn>, kTileIn> rows;
    Vectors<kTileIn> line;
    for (int64_t i = 0; i < kTileIn; ++i) {
      for (int64_t j = 0; j < kTileIn; ++j)
        line[j] = hn::LoadU(kTag, pixels[(i * kTileIn) + j] + c);
      rows[i] = InputTransform(line);
    }
    for (int64_t j = 0; j < kTileIn; ++j) {
      for (int64_t i = 0; i < kTileIn; ++i) line[i] = rows[i][j];
      line = InputTransform(line);
      for (int64_t i = 0; i < kTileIn; ++i) {
        hn::StoreU(line[i], kTag, points + (((i * kTileIn) + j) * stride) + c);
      }
    }
  }
}

// Weights come from main memory, so those needed next are fetched a little at each step.
struct Prefetch {
  const char* next;
  int64_t step;
};

struct Product {
  const float* points;
  const float* weights;
  float* products;
  int64_t in;
  int64_t out;
};

template <int64_t kRows, int64_t kPanels>
void MultiplyBlock(const Product& p, Prefetch& prefetch) {
  constexpr int64_t kColumns = kPanels * kVectorsInPanel;
  const int64_t in = p.in;
  const char* ahead = prefetch.next;
  const int64_t step = prefetch.step;
  Vectors<kRows * kColumns> sums;
  HWY_UNROLL(24)
  for (int64_t i = 0; i < kRows * kColumns; ++i) sums[i] = hn::Zero(kTag);
  for (int64_t c = 0; c < in; ++c, ahead += 2 * step) {
    __builtin_prefetch(ahead, /*rw=*/0, /*locality=*/2);
    if constexpr (kPanels > 2) __builtin_prefetch(ahead + step, /*rw=*/0, /*locality=*/2);
    Vectors<kColumns> weights;
    HWY_UNROLL(4)
    for (int64_t j = 0; j < kColumns; ++j) {
      const float* panel = p.weights + (((j / kVectorsInPanel * in) + c) * kPanel);
      weights[j] = hn::Load(kTag, panel + (j % kVectorsInPanel * kLanes));
    }
    HWY_UNROLL(6)
    for (int64_t i = 0; i < kRows; ++i) {
      const Vector point = hn::Set(kTag, p.points[(i * in) + c]);
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kColumns; ++j) {
        sums[(i * kColumns) + j] = hn::MulAdd(point, weights[j], sums[(i * kColumns) + j]);
      }
    }
  }
  prefetch.next = ahead;
  HWY_UNROLL(24)
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    hn::StoreU(sums[i], kTag, p.products + (i / kColumns * p.out) + (i % kColumns * kLanes));
  }
}

template <int64_t... kIndex>
constexpr auto ListBlocks(std::integer_sequence<int64_t, kIndex...> /*indices*/) {
  return std::array{&MultiplyBlock<(kIndex / kMostPanels) + 1, (kIndex % kMostPanels) + 1>...};
}

void Multiply(const float* points, const float* weights, float* products, int64_t tiles, int64_t in,
              int64_t out) {
  constexpr auto kBlocks =
      ListBlocks(std::make_integer_sequence<int64_t, kTileRows * kMostPanels>());
  const int64_t passes = (tiles + kTileRows - 1) / kTileRows;
  for (int64_t k = 0; k < out; k += kMostPanels * kPanel) {
    const int64_t panels = std::min(kMostPanels, (out - k) / kPanel);
    const int64_t bytes_per_channel = panels * kPanel * sizeof(float);
    Prefetch prefetch = {reinterpret_cast<const char*>(weights + ((k + (panels * kPanel)) * in)),
                         bytes_per_channel / (2 * passes)};
    for (int64_t pass = 0; pass < passes; ++pass) {
      const int64_t first = tiles * pass / passes;
      const int64_t rows = (tiles * (pass + 1) / passes) - first;
      kBlocks[((rows - 1) * kMostPanels) + panels - 1](
          {points + (first * in), weights + (k * in), products + (first * out) + k, in, out},
          prefetch);
    }
  }
}

void TransformOutput(const ConvProblem& p, const TilePosition& tile, const float* products,
                     int64_t stride, const ConvData& data) {
  const int64_t height = std::min(kTileOut, p.out_height - tile.row);
  const int64_t width = std::min(kTileOut, p.out_width - tile.column);
  const int64_t corner = (((tile.image * p.out_height) + tile.row) * p.out_width) + tile.column;
  const Vector low = Splat(p.low);
  const Vector high = Splat(p.high);
  for (int64_t k = 0; k < p.out_channels; k += kLanes) {
    std::array<Vectors<kTileOut>, kTileIn> columns;
    Vectors<kTileIn> line;
    for (int64_t j = 0; j < kTileIn; ++j) {
      for (int64_t i = 0; i < kTileIn; ++i) {
        line[i] = hn::LoadU(kTag, products + (((i * kTileIn) + j) * stride) + k);
      }
      columns[j] = OutputTransform(line);
    }
    const Vector bias = hn::LoadU(kTag, data.bias + k);
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = 0; j < kTileIn; ++j) line[j] = columns[j][i];
      const Vectors<kTileOut> row = OutputTransform(line);
      for (int64_t j = 0; j < width; ++j) {
        const int64_t at = ((corner + (i * p.out_width) + j) * p.out_channels) + k;
        Vector y = hn::Add(row[j], bias);
        if (data.addend != nullptr) y = hn::Add(y, hn::LoadU(kTag, data.addend + at));
        hn::StoreU(hn::Min(hn::Max(y, low), high), kTag, data.result + at);
      }
    }
  }
}

[[maybe_unused]] constexpr WinogradPhases kPhases = {TransformInput, Multiply, TransformOutput};

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

const WinogradPhases& PhasesFor(VectorWidth width) { return NETPARITY_FOR_WIDTH(width, kPhases); }

}  // namespace netparity::simd
#endif
