#include "kernels/simd/layers/integer.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/memory.h"
#include "kernels/simd/targets.h"

#ifndef NETPARITY_INTEGER_TILE_
#define NETPARITY_INTEGER_TILE_
namespace netparity::simd {
namespace {

constexpr int64_t kMostTileRows = 6;

// A few rows of the result, in one panel of columns.
struct IntegerTile {
  std::array<const int16_t*, kMostTileRows> x;
  int64_t rows;
  // The depth is so many runs of pairs.
  int64_t runs;
  int64_t pairs;
  int64_t run_stride;
  // [depth / 2][panel][2]
  const int8_t* weights;
  // These go by column. The last three may be null.
  const float* scales;
  const int16_t* zeros;
  const float* bias;
  const float* addend;
  float* result;
  int64_t result_stride;
  int64_t columns;
  float x_scale;
  float low;
  float high;
};

}  // namespace
}  // namespace netparity::simd
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/layers/integer.cc"
#include <hwy/foreach_target.h>
#include <omp.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToSigned<decltype(kTag)> kSumTag;
constexpr hn::Repartition<int16_t, decltype(kTag)> kPairTag;
constexpr hn::Rebind<int8_t, decltype(kPairTag)> kByteTag;
using Sums = hn::Vec<decltype(kSumTag)>;
[[maybe_unused]] constexpr int64_t kPanelColumns = kTileVectors * kLanes;

HWY_INLINE void Finish(const IntegerTile& tile, int64_t row, int64_t column, Sums sums) {
  const int64_t count = tile.columns - column;
  if (count <= 0) return;
  const auto load = [&](const float* from) HWY_ATTR {
    return count >= kLanes ? hn::LoadU(kTag, from) : hn::LoadN(kTag, from, count);
  };
  const int64_t place = (row * tile.result_stride) + column;
  Vector y = hn::Mul(hn::Mul(hn::ConvertTo(kTag, sums), Splat(tile.x_scale)),
                     hn::LoadU(kTag, tile.scales + column));
  if (tile.bias != nullptr) y = hn::Add(y, load(tile.bias + column));
  if (tile.addend != nullptr) y = hn::Add(y, load(tile.addend + place));
  // x86 gives the second operand if either is NaN.
  y = hn::Min(Splat(tile.high), hn::Max(Splat(tile.low), y));
  if (count >= kLanes) {
    hn::StoreU(y, kTag, tile.result + place);
  } else {
    hn::StoreN(y, kTag, tile.result + place, count);
  }
}

template <int64_t kRows, bool kHasZeros>
HWY_NOINLINE void MultiplyRows(const IntegerTile& tile) {
  std::array<Sums, kRows * kTileVectors> sums;
  HWY_UNROLL(24)
  for (Sums& sum : sums) sum = hn::Zero(kSumTag);
  const int8_t* weights = tile.weights;
  for (int64_t run = 0; run < tile.runs; ++run) {
    const int64_t end = (run * tile.run_stride) + (2 * tile.pairs);
    for (int64_t k = run * tile.run_stride; k < end; k += 2, weights += 2 * kPanelColumns) {
      std::array<hn::Vec<decltype(kPairTag)>, kTileVectors> columns;
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kTileVectors; ++j) {
        columns[j] = hn::PromoteTo(kPairTag, hn::LoadU(kByteTag, weights + (2 * j * kLanes)));
        if constexpr (kHasZeros)
          columns[j] = hn::Sub(columns[j], hn::LoadU(kPairTag, tile.zeros + (2 * j * kLanes)));
      }
      HWY_UNROLL(6)
      for (int64_t i = 0; i < kRows; ++i) {
        int32_t word = 0;
        std::memcpy(&word, tile.x[i] + k, sizeof(word));
        const auto pair = hn::BitCast(kPairTag, hn::Set(kSumTag, word));
        HWY_UNROLL(4)
        for (int64_t j = 0; j < kTileVectors; ++j) {
          Sums& sum = sums[(i * kTileVectors) + j];
          sum = hn::Add(sum, hn::WidenMulPairwiseAdd(kSumTag, pair, columns[j]));
          // Otherwise GCC gathers the products first, and runs out of registers.
          asm volatile("" : "+v"(sum.raw));
        }
      }
    }
  }
  HWY_UNROLL(24)
  for (int64_t i = 0; i < kRows * kTileVectors; ++i)
    Finish(tile, i / kTileVectors, i % kTileVectors * kLanes, sums[i]);
}

template <int64_t kRows = kMostTileRows>
void MultiplyTile(const IntegerTile& tile) {
  if constexpr (kRows > 1) {
    if (tile.rows < kRows) return MultiplyTile<kRows - 1>(tile);
  }
  return tile.zeros == nullptr ? MultiplyRows<kRows, false>(tile) : MultiplyRows<kRows, true>(tile);
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {
namespace {

// A block of the result is one thread's work at a time. Its rows of x stay in the second cache.
constexpr int64_t kBlockColumns = 64;
constexpr int64_t kMostBlockRows = 96;
constexpr int64_t kLeastParallelWork = 1 << 18;

int64_t RoundedUp(int64_t count, int64_t unit) { return CeilDiv(count, unit) * unit; }

}  // namespace

Tensor IntegerConvolution::Pack(const Tensor& codes, int32_t middle, VectorWidth width) {
  const int64_t panel = NETPARITY_FOR_WIDTH(width, kPanelColumns);
  const int64_t outs = codes.shape()[0];
  const int64_t ins = codes.shape()[1];
  const int64_t taps = codes.size() / outs / ins;
  const int64_t channels = RoundedUp(ins, 2);
  Tensor packed = AllocateBytes(RoundedUp(outs, panel) * taps * channels);
  auto* bytes = static_cast<int8_t*>(packed.mutable_data());
  std::memset(bytes, 0, packed.byte_size());
  const int32_t* code = codes.values<int32_t>().data();
  for (int64_t out = 0; out < outs; ++out) {
    int8_t* column = bytes + (out / panel * panel * taps * channels) + (out % panel * 2);
    for (int64_t in = 0; in < ins; ++in) {
      for (int64_t k = in; k < taps * channels; k += channels)
        column[(k / 2 * 2 * panel) + (k % 2)] = static_cast<int8_t>(*code++ - middle);
    }
  }
  return packed;
}

IntegerConvolution::IntegerConvolution(const ConvProblem& problem, Tensor packed,
                                       std::span<const float> scales,
                                       const std::vector<int32_t>& zeros, VectorWidth width)
    : p_(problem),
      width_(width),
      packed_(std::move(packed)),
      scales_(scales.begin(), scales.end()),
      channels_(RoundedUp(p_.in_channels, 2)),
      height_(((p_.out_height - 1) * p_.stride_down) + p_.kernel_height),
      line_pixels_(((p_.out_width - 1) * p_.stride_across) + p_.kernel_width),
      block_rows_(RoundedUp(CeilDiv(p_.out_pixels(), CeilDiv(p_.out_pixels(), kMostBlockRows)),
                            kMostTileRows)),
      threads_(p_.out_pixels() * p_.out_channels * p_.taps() * channels_ < kLeastParallelWork
                   ? 1
                   : omp_get_max_threads()) {
  scales_.resize(RoundedUp(p_.out_channels, kBlockColumns));
  if (std::ranges::count(zeros, 0) == std::ssize(zeros)) return;
  for (const int32_t zero : zeros) zeros_.insert(zeros_.end(), 2, static_cast<int16_t>(zero));
  zeros_.resize(2 * scales_.size());
}

size_t IntegerConvolution::scratch_bytes() const {
  return p_.batch * height_ * line_pixels_ * channels_ * sizeof(int16_t);
}

// Codes less their zero point, so that padding is 0.
void IntegerConvolution::QuantizeLine(const float* x, Grid grid, int64_t line,
                                      int16_t* image) const {
  // A stride may pass over whole lines.
  if (line % height_ % p_.stride_down >= p_.kernel_height) return;
  const auto count_steps = CodeLoopsFor(width_).count_steps;
  const int64_t row = (line % height_) - p_.pad_top;
  const bool is_real = 0 <= row && row < p_.in_height;
  const int64_t first = std::min(p_.pad_left, line_pixels_);
  const int64_t pixels = is_real ? std::min(p_.in_width, line_pixels_ - first) : 0;
  int16_t* to = image + (line * line_pixels_ * channels_);
  std::fill_n(to, first * channels_, 0);
  std::fill(to + ((first + pixels) * channels_), to + (line_pixels_ * channels_), 0);
  if (pixels == 0) return;
  const float* from = x + (((line / height_ * p_.in_height) + row) * p_.in_width * p_.in_channels);
  to += first * channels_;
  count_steps(from, pixels * p_.in_channels, grid, to);
  // Spreads the pixels out, from the last on, to make room for the channel that evens them up.
  for (int64_t pixel = pixels - 1; pixel >= 0 && channels_ > p_.in_channels; --pixel) {
    to[(pixel * channels_) + p_.in_channels] = 0;
    for (int64_t c = p_.in_channels - 1; c >= 0; --c)
      to[(pixel * channels_) + c] = to[(pixel * p_.in_channels) + c];
  }
}

void IntegerConvolution::RunBlock(const ConvData& data, float scale, const int16_t* image,
                                  int64_t block) const {
  const int64_t panel = NETPARITY_FOR_WIDTH(width_, kPanelColumns);
  const auto multiply = NETPARITY_FOR_WIDTH(width_, MultiplyTile<>);
  const int64_t across = CeilDiv(p_.out_channels, kBlockColumns);
  const int64_t first_row = block / across * block_rows_;
  const int64_t rows = std::min(block_rows_, p_.out_pixels() - first_row);
  const int64_t first_column = block % across * kBlockColumns;
  const int64_t end_column = std::min(first_column + kBlockColumns, p_.out_channels);

  std::array<const int16_t*, kMostBlockRows + kMostTileRows> starts{};
  for (int64_t i = 0; i < rows; ++i) {
    const int64_t line = (first_row + i) / p_.out_width;
    const int64_t top = (line / p_.out_height * height_) + (line % p_.out_height * p_.stride_down);
    starts[i] =
        image +
        (((top * line_pixels_) + ((first_row + i) % p_.out_width * p_.stride_across)) * channels_);
  }
  IntegerTile tile = {.runs = p_.kernel_height,
                      .pairs = p_.kernel_width * channels_ / 2,
                      .run_stride = line_pixels_ * channels_,
                      .result_stride = p_.out_channels,
                      .x_scale = scale,
                      .low = p_.activation.low,
                      .high = p_.activation.high};
  for (int64_t column = first_column; column < end_column; column += panel) {
    tile.weights = static_cast<const int8_t*>(packed_.data()) + (column * p_.taps() * channels_);
    tile.scales = &scales_[column];
    tile.zeros = zeros_.empty() ? nullptr : &zeros_[2 * column];
    tile.bias = data.bias == nullptr ? nullptr : data.bias + column;
    tile.columns = end_column - column;
    for (int64_t row = 0; row < rows; row += kMostTileRows) {
      const int64_t place = ((first_row + row) * p_.out_channels) + column;
      std::copy_n(&starts[row], kMostTileRows, tile.x.begin());
      tile.rows = rows - row;
      tile.addend = data.addend == nullptr ? nullptr : data.addend + place;
      tile.result = data.result + place;
      multiply(tile);
    }
  }
  for (int64_t row = 0; row < rows && p_.activation.loop != nullptr; ++row) {
    float* y = data.result + ((first_row + row) * p_.out_channels) + first_column;
    p_.activation.loop(y, y, y, end_column - first_column);
  }
}

void IntegerConvolution::Run(const ConvData& data, Grid grid, void* scratch) const {
  auto* image = static_cast<int16_t*>(scratch);
  const int64_t blocks =
      CeilDiv(p_.out_pixels(), block_rows_) * CeilDiv(p_.out_channels, kBlockColumns);
#pragma omp parallel num_threads(threads_) default(none) shared(data, grid, image, blocks)
  {
#pragma omp for schedule(static)
    for (int64_t line = 0; line < p_.batch * height_; ++line)
      QuantizeLine(data.x, grid, line, image);
#pragma omp for schedule(guided) nowait
    for (int64_t block = 0; block < blocks; ++block) RunBlock(data, grid.scale, image, block);
  }
}

}  // namespace netparity::simd
#endif
