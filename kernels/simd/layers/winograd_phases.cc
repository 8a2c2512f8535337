#include "kernels/simd/layers/winograd_phases.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/layers/winograd_phases.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// Row p holds the coefficients of x (x^2 - 1) without the factor of point p.
HWY_INLINE Vectors<4> InputTransform(const Vectors<4>& d) {
  return {hn::Sub(d[2], d[0]), hn::Add(d[2], d[1]), hn::Sub(d[2], d[1]), hn::Sub(d[3], d[1])};
}

// Likewise of x (x^2 - 1/2) (x^2 - 2).
HWY_INLINE Vectors<6> InputTransform(const Vectors<6>& d) {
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

// Row i holds the points to the power i. Only the last has infinity's.
template <int64_t kOut>
HWY_INLINE Vectors<2> OutputTransform(const Vectors<4>& m) {
  return {hn::Add(m[0], hn::Add(m[1], m[2])), hn::Add(hn::Sub(m[1], m[2]), m[3])};
}

template <int64_t kOut>
HWY_INLINE Vectors<kOut> OutputTransform(const Vectors<6>& m) {
  const Vector near_even = hn::Add(m[1], m[2]);
  const Vector near_odd = hn::Mul(Splat(kNear), hn::Sub(m[1], m[2]));
  const Vector far_even = hn::Add(m[3], m[4]);
  const Vector far_odd = hn::Mul(Splat(kFar), hn::Sub(m[3], m[4]));
  const Vector first = hn::Add(m[0], hn::Add(near_even, far_even));
  if constexpr (kOut == 2) {
    return {first, hn::Add(hn::Add(near_odd, far_odd), m[5])};
  } else {
    return {first, hn::Add(near_odd, far_odd),
            hn::MulAdd(Splat(0.5), near_even, hn::Add(far_even, far_even)),
            hn::MulAdd(Splat(0.5), near_odd, hn::MulAdd(Splat(2), far_odd, m[5]))};
  }
}

// A tile jumps from line to line, which the processor cannot foresee. So in a larger image than
// this, it fetches what the tile after the next one needs.
constexpr int64_t kCachedFloats = 1 << 18;
constexpr int64_t kCacheLine = 16;

HWY_INLINE void Prefetch(const float* values) {
  __builtin_prefetch(values, /*rw=*/0, /*locality=*/2);
}

template <int64_t kIn>
HWY_INLINE std::array<const float*, kIn * kIn> PixelsOf(const ConvProblem& p,
                                                        const TilePosition& tile,
                                                        const ImagePart& part, const float* zeros) {
  const int64_t channels = part.channels;
  std::array<int64_t, kIn> columns{};
  for (int64_t j = 0; j < kIn; ++j) {
    const int64_t column = tile.column + (j * p.dilation) - p.pad_left;
    columns[j] = 0 <= column && column < p.in_width ? part.columns[column] * channels : -1;
  }
  std::array<const float*, kIn * kIn> pixels;
  for (int64_t i = 0; i < kIn; ++i) {
    const int64_t row = tile.row + (i * p.dilation) - p.pad_top;
    const bool inside = 0 <= row && row < p.in_height;
    const float* start = part.x + (((tile.image * part.height) + (inside ? part.rows[row] : 0)) *
                                   part.width * channels);
    for (int64_t j = 0; j < kIn; ++j)
      pixels[(i * kIn) + j] = inside && columns[j] >= 0 ? start + columns[j] : zeros;
  }
  return pixels;
}

template <int64_t kIn>
void TransformInput(const ConvProblem& p, const TilePosition& tile, const ImagePart& part,
                    const float* zeros, float* points, int64_t stride) {
  const int64_t channels = part.channels;
  const std::array pixels = PixelsOf<kIn>(p, tile, part, zeros);
  const bool is_cached = p.in_height * p.in_width * p.in_channels <= kCachedFloats;
  const int64_t step = kIn - p.kernel_width + 1;
  for (int64_t c = 0; c < channels; c += kLanes) {
    for (int64_t i = 0; !is_cached && c % kCacheLine == 0 && i < kIn; ++i) {
      for (int64_t j = 2; j < kIn; ++j) Prefetch(pixels[(i * kIn) + j] + (2 * step * channels) + c);
    }
    std::array<Vectors<kIn>, kIn> rows;
    Vectors<kIn> line;
    for (int64_t i = 0; i < kIn; ++i) {
      for (int64_t j = 0; j < kIn; ++j) line[j] = hn::LoadU(kTag, pixels[(i * kIn) + j] + c);
      rows[i] = InputTransform(line);
    }
    for (int64_t j = 0; j < kIn; ++j) {
      for (int64_t i = 0; i < kIn; ++i) line[i] = rows[i][j];
      line = InputTransform(line);
      for (int64_t i = 0; i < kIn; ++i)
        hn::StoreU(line[i], kTag, points + (((i * kIn) + j) * stride) + c);
    }
  }
}

template <int64_t kIn, int64_t kOut>
void TransformOutput(const ConvProblem& p, const TilePosition& tile, const float* products,
                     int64_t stride, const ConvData& data) {
  const int64_t height = std::min(kOut, CeilDiv(p.out_height - tile.row, p.dilation));
  const int64_t width = std::min(kOut, CeilDiv(p.out_width - tile.column, p.dilation));
  const int64_t channels = p.out_channels;
  const int64_t pixel_step = p.dilation * channels;
  const int64_t line_step = p.out_width * pixel_step;
  const int64_t corner =
      ((((tile.image * p.out_height) + tile.row) * p.out_width) + tile.column) * channels;
  const bool is_cached = p.out_height * p.out_width * channels <= kCachedFloats;
  const float* addend = data.addend;
  float* result = data.result;
  const float* first_touched = addend == nullptr ? result : addend;
  const Vector low = Splat(p.activation.low);
  const Vector high = Splat(p.activation.high);
  for (int64_t k = 0; k < channels; k += kLanes) {
    std::array<Vectors<kOut>, kIn> columns;
    Vectors<kIn> line;
    for (int64_t j = 0; j < kIn; ++j) {
      for (int64_t i = 0; i < kIn; ++i)
        line[i] = hn::LoadU(kTag, products + (((i * kIn) + j) * stride) + k);
      columns[j] = OutputTransform<kOut>(line);
    }
    const Vector bias = hn::LoadU(kTag, data.bias + k);
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = 0; j < kIn; ++j) line[j] = columns[j][i];
      const Vectors<kOut> row = OutputTransform<kOut>(line);
      for (int64_t j = 0; j < width; ++j) {
        const int64_t at = corner + (i * line_step) + (j * pixel_step) + k;
        if (!is_cached) Prefetch(first_touched + at + (2 * kOut * channels));
        Vector y = hn::Add(row[j], bias);
        if (addend != nullptr) y = hn::Add(y, hn::LoadU(kTag, addend + at));
        hn::StoreU(hn::Min(hn::Max(y, low), high), kTag, result + at);
      }
    }
  }
  for (int64_t i = 0; p.activation.loop && i < height; ++i)
    p.activation.loop.InPlace(result + corner + (i * line_step), width, channels, pixel_step);
}

template <int64_t kIn, int64_t kOut>
constexpr WinogradPhases kPhases = {TransformInput<kIn>, TransformOutput<kIn, kOut>};

[[maybe_unused]] const WinogradPhases& Find(WinogradTile tile, int64_t kernel) {
  if (tile == WinogradTile::kSmall) return kPhases<4, 2>;
  return kernel == 3 ? kPhases<6, 4> : kPhases<6, 2>;
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

const WinogradPhases& PhasesFor(WinogradTile tile, int64_t kernel, VectorWidth width) {
  return NETPARITY_FOR_WIDTH(width, Find)(tile, kernel);
}

}  // namespace netparity::simd
#endif
