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
  std::array<const uint8_t*, kMostTileRows> x;
  int64_t rows;
  // The depth is so many runs of 32-bit words. Each holds four bytes, or two widened values.
  int64_t runs;
  int64_t run_bytes;
  int64_t run_stride;
  // [words][panel][values of a word]
  const int8_t* weights;
  // These go by column. All but the first may be null. Only bytes need the weights' sums.
  const float* scales;
  const int32_t* sums;
  const int16_t* zeros;
  const float* bias;
  const float* addend;
  float* result;
  int64_t result_stride;
  int64_t columns;
  int32_t x_zero;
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
#include "kernels/simd/layers/shares.h"
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToSigned<decltype(kTag)> kSumTag;
constexpr hn::Repartition<int16_t, decltype(kTag)> kPairTag;
constexpr hn::Rebind<int8_t, decltype(kPairTag)> kByteTag;
constexpr hn::Repartition<int8_t, decltype(kTag)> kQuadTag;
constexpr int64_t kBytesAhead = 1024;
using Sums = hn::Vec<decltype(kSumTag)>;
[[maybe_unused]] constexpr int64_t kPanelColumns = kTileVectors * kLanes;

template <bool kIsWhole>
HWY_INLINE void Finish(const IntegerTile& tile, int64_t row, int64_t column, Sums sums) {
  const int64_t count = kIsWhole ? kLanes : tile.columns - column;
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

enum class Factors : std::uint8_t { kBytes, kWidened, kWidenedLessZeros };

template <int64_t kRows, Factors kFactors>
HWY_NOINLINE void MultiplyRows(const IntegerTile& tile) {
  std::array<Sums, kRows * kTileVectors> sums;
  constexpr int64_t kInWord = kFactors == Factors::kBytes ? 4 : 2;
  HWY_UNROLL(24)
  for (int64_t i = 0; i < kRows * kTileVectors; ++i) {
    sums[i] = kFactors == Factors::kBytes
                  ? hn::Mul(hn::LoadU(kSumTag, tile.sums + (i % kTileVectors * kLanes)),
                            hn::Set(kSumTag, -tile.x_zero))
                  : hn::Zero(kSumTag);
  }
  const int8_t* weights = tile.weights;
  for (int64_t run = 0; run < tile.runs; ++run) {
    const int64_t end = (run * tile.run_stride) + tile.run_bytes;
    HWY_UNROLL(4)
    for (int64_t k = run * tile.run_stride; k < end; k += 4, weights += kInWord * kPanelColumns) {
      __builtin_prefetch(weights + kBytesAhead);
      std::array<hn::Vec<decltype(kPairTag)>, kTileVectors> columns;
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kTileVectors; ++j) {
        const int8_t* from = weights + (kInWord * j * kLanes);
        columns[j] = kFactors == Factors::kBytes
                         ? hn::BitCast(kPairTag, hn::LoadU(kQuadTag, from))
                         : hn::PromoteTo(kPairTag, hn::LoadU(kByteTag, from));
        if constexpr (kFactors == Factors::kWidenedLessZeros)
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
          if constexpr (kFactors == Factors::kBytes) {
            const auto halves = hn::SatWidenMulPairwiseAdd(
                kPairTag, hn::BitCast(hn::RebindToUnsigned<decltype(kQuadTag)>(), pair),
                hn::BitCast(kQuadTag, columns[j]));
            sum = hn::Add(sum, hn::WidenMulPairwiseAdd(kSumTag, halves, hn::Set(kPairTag, 1)));
          } else {
            sum = hn::Add(sum, hn::WidenMulPairwiseAdd(kSumTag, pair, columns[j]));
          }
          // Otherwise GCC gathers the products first, and runs out of registers.
          asm volatile("" : "+v"(sum.raw));
        }
      }
    }
  }
  // No store can change a copy, so its fields are read once.
  const IntegerTile own = tile;
  if (own.columns >= kPanelColumns) {
    HWY_UNROLL(24)
    for (int64_t i = 0; i < kRows * kTileVectors; ++i)
      Finish<true>(own, i / kTileVectors, i % kTileVectors * kLanes, sums[i]);
  } else {
    HWY_UNROLL(24)
    for (int64_t i = 0; i < kRows * kTileVectors; ++i)
      Finish<false>(own, i / kTileVectors, i % kTileVectors * kLanes, sums[i]);
  }
}

template <int64_t kRows = kMostTileRows>
void MultiplyTile(const IntegerTile& tile) {
  if constexpr (kRows > 1) {
    if (tile.rows < kRows) return MultiplyTile<kRows - 1>(tile);
  }
  if (tile.sums != nullptr) return MultiplyRows<kRows, Factors::kBytes>(tile);
  return tile.zeros == nullptr ? MultiplyRows<kRows, Factors::kWidened>(tile)
                               : MultiplyRows<kRows, Factors::kWidenedLessZeros>(tile);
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

// Packed weights start with a line whose first byte says how many bytes a value of the image has.
// The sum of each column follows, and then the panels.
constexpr int64_t kHeaderBytes = 64;

int64_t PanelsOffset(int64_t outs) {
  return kHeaderBytes + (RoundedUp(outs, kBlockColumns) * int64_t{sizeof(int32_t)});
}

// Whether 255 times any two neighbouring channels of a tap fits 16 bits.
bool NeverSaturate(const Tensor& codes, int32_t middle) {
  const int64_t ins = codes.shape()[1];
  const int64_t taps = codes.size() / codes.shape()[0] / ins;
  for (const int32_t* first = codes.values<int32_t>().data();
       first < codes.values<int32_t>().data() + codes.size(); first += ins * taps) {
    for (int64_t in = 0; in + 1 < ins; in += 2) {
      for (int64_t i = in * taps; i < (in + 1) * taps; ++i) {
        if (std::abs(first[i] + first[i + taps] - (2 * middle)) > 128) return false;
      }
    }
  }
  return true;
}

}  // namespace

Tensor IntegerConvolution::Pack(const Tensor& codes, int32_t middle, bool has_zeros,
                                VectorWidth width) {
  const int64_t panel = NETPARITY_FOR_WIDTH(width, kPanelColumns);
  const int64_t outs = codes.shape()[0];
  const int64_t ins = codes.shape()[1];
  const int64_t taps = codes.size() / outs / ins;
  const int64_t in_word = !has_zeros && NeverSaturate(codes, middle) ? 4 : 2;
  const int64_t channels = RoundedUp(ins, in_word);
  Tensor packed = AllocateBytes(PanelsOffset(outs) + (RoundedUp(outs, panel) * taps * channels));
  auto* bytes = static_cast<int8_t*>(packed.mutable_data());
  std::memset(bytes, 0, packed.byte_size());
  bytes[0] = static_cast<int8_t>(4 / in_word);
  auto* sums = reinterpret_cast<int32_t*>(bytes + kHeaderBytes);
  const int32_t* code = codes.values<int32_t>().data();
  for (int64_t out = 0; out < outs; ++out) {
    int8_t* column = bytes + PanelsOffset(outs) + (out / panel * panel * taps * channels) +
                     (out % panel * in_word);
    for (int64_t in = 0; in < ins; ++in) {
      for (int64_t k = in; k < taps * channels; k += channels, ++code) {
        column[((k & -in_word) * panel) + (k & (in_word - 1))] =
            static_cast<int8_t>(*code - middle);
        sums[out] += *code - middle;
      }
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
      value_bytes_(*static_cast<const uint8_t*>(packed_.data())),
      scales_(scales.begin(), scales.end()),
      channels_(RoundedUp(p_.in_channels, 4 / value_bytes_)),
      height_(((p_.out_height - 1) * p_.stride_down) + p_.kernel_height),
      line_pixels_(((p_.out_width - 1) * p_.stride_across) + p_.kernel_width),
      block_rows_(RoundedUp(CeilDiv(p_.out_pixels(), CeilDiv(p_.out_pixels(), kMostBlockRows)),
                            kMostTileRows)),
      threads_(p_.out_pixels() * p_.out_channels * p_.taps() * channels_ < kLeastParallelWork
                   ? 1
                   : omp_get_max_threads()) {
  scales_.resize(RoundedUp(p_.out_channels, kBlockColumns));
  for (int64_t line = 0; line < p_.batch * p_.out_height; ++line) {
    const int64_t top = (line / p_.out_height * height_) + (line % p_.out_height * p_.stride_down);
    for (int64_t pixel = 0; pixel < p_.out_width; ++pixel)
      starts_.push_back(((top * line_pixels_) + (pixel * p_.stride_across)) * channels_ *
                        value_bytes_);
  }
  starts_.resize(starts_.size() + kMostTileRows);
  if (std::ranges::count(zeros, 0) == std::ssize(zeros)) return;
  for (const int32_t zero : zeros) zeros_.insert(zeros_.end(), 2, static_cast<int16_t>(zero));
  zeros_.resize(2 * scales_.size());
}

size_t IntegerConvolution::scratch_bytes() const {
  return p_.batch * height_ * line_pixels_ * channels_ * value_bytes_;
}

// Widened codes are less their zero point, and bytes less the lowest code.
template <typename Count>
void IntegerConvolution::QuantizeLine(const float* x, Grid grid, int64_t line, Count* image) const {
  // A stride may pass over whole lines.
  if (line % height_ % p_.stride_down >= p_.kernel_height) return;
  const auto padding =
      static_cast<Count>(std::is_signed_v<Count> ? 0 : static_cast<int32_t>(-grid.low));
  const int64_t row = (line % height_) - p_.pad_top;
  const bool is_real = 0 <= row && row < p_.in_height;
  const int64_t first = std::min(p_.pad_left, line_pixels_);
  const int64_t pixels = is_real ? std::min(p_.in_width, line_pixels_ - first) : 0;
  Count* to = image + (line * line_pixels_ * channels_);
  std::fill_n(to, first * channels_, padding);
  std::fill(to + ((first + pixels) * channels_), to + (line_pixels_ * channels_), padding);
  if (pixels == 0) return;
  const float* from = x + (((line / height_ * p_.in_height) + row) * p_.in_width * p_.in_channels);
  to += first * channels_;
  if constexpr (std::is_signed_v<Count>) {
    CodeLoopsFor(width_).count_steps(from, pixels * p_.in_channels, grid, to);
  } else {
    CodeLoopsFor(width_).count_from_low(from, pixels * p_.in_channels, grid, to);
  }
  // Spreads the pixels out, from the last on, to whole words.
  for (int64_t pixel = pixels - 1; pixel >= 0 && channels_ > p_.in_channels; --pixel) {
    std::fill(to + (pixel * channels_) + p_.in_channels, to + ((pixel + 1) * channels_), 0);
    for (int64_t c = p_.in_channels - 1; c >= 0; --c)
      to[(pixel * channels_) + c] = to[(pixel * p_.in_channels) + c];
  }
}

void IntegerConvolution::RunBlock(const ConvData& data, Grid grid, const uint8_t* image,
                                  int64_t block) const {
  const int64_t panel = NETPARITY_FOR_WIDTH(width_, kPanelColumns);
  const auto multiply = NETPARITY_FOR_WIDTH(width_, MultiplyTile<>);
  const int64_t across = CeilDiv(p_.out_channels, kBlockColumns);
  const int64_t first_row = block / across * block_rows_;
  const int64_t rows = std::min(block_rows_, p_.out_pixels() - first_row);
  const int64_t first_column = block % across * kBlockColumns;
  const int64_t end_column = std::min(first_column + kBlockColumns, p_.out_channels);

  IntegerTile tile = {.runs = p_.kernel_height,
                      .run_bytes = p_.kernel_width * channels_ * value_bytes_,
                      .run_stride = line_pixels_ * channels_ * value_bytes_,
                      .result_stride = p_.out_channels,
                      .x_zero = static_cast<int32_t>(-grid.low),
                      .x_scale = grid.scale,
                      .low = p_.activation.low,
                      .high = p_.activation.high};
  for (int64_t column = first_column; column < end_column; column += panel) {
    const auto* packed = static_cast<const int8_t*>(packed_.data());
    tile.sums = value_bytes_ == 1 ? reinterpret_cast<const int32_t*>(packed + kHeaderBytes) + column
                                  : nullptr;
    tile.weights = packed + PanelsOffset(p_.out_channels) + (column * p_.taps() * channels_);
    tile.scales = &scales_[column];
    tile.zeros = zeros_.empty() ? nullptr : &zeros_[2 * column];
    tile.bias = data.bias == nullptr ? nullptr : data.bias + column;
    tile.columns = end_column - column;
    for (int64_t row = 0; row < rows; row += kMostTileRows) {
      const int64_t place = ((first_row + row) * p_.out_channels) + column;
      for (int64_t i = 0; i < kMostTileRows; ++i) tile.x[i] = image + starts_[first_row + row + i];
      tile.rows = rows - row;
      tile.addend = data.addend == nullptr ? nullptr : data.addend + place;
      tile.result = data.result + place;
      multiply(tile);
    }
  }
  for (int64_t row = 0; row < rows && p_.activation.loop; ++row) {
    float* y = data.result + ((first_row + row) * p_.out_channels) + first_column;
    p_.activation.loop.InPlace(y, end_column - first_column);
  }
}

void IntegerConvolution::Run(const ConvData& data, Grid grid, void* scratch) const {
  auto* image = static_cast<uint8_t*>(scratch);
  const int64_t blocks =
      CeilDiv(p_.out_pixels(), block_rows_) * CeilDiv(p_.out_channels, kBlockColumns);
  TakenCount taken;
#pragma omp parallel num_threads(threads_) default(none) shared(data, grid, image, blocks, taken)
  {
#pragma omp for schedule(static)
    for (int64_t line = 0; line < p_.batch * height_; ++line) {
      if (value_bytes_ == 1) {
        QuantizeLine(data.x, grid, line, image);
      } else {
        QuantizeLine(data.x, grid, line, reinterpret_cast<int16_t*>(image));
      }
    }
    TakeRuns(taken, blocks, [&](int64_t block) { RunBlock(data, grid, image, block); });
  }
}

}  // namespace netparity::simd
#endif
