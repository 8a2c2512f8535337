#include "kernels/simd/layers/blocked.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "kernels/memory.h"
#include "kernels/simd/halves.h"
#include "kernels/simd/layers/strips.h"
#include "kernels/simd/targets.h"

#ifndef NETPARITY_BLOCKED_STRIP_
#define NETPARITY_BLOCKED_STRIP_
namespace netparity::simd {
namespace {

constexpr int64_t kNibblesInWord = 8;

// The weights of some columns. Bytes are signed, and lie as [depth][columns]. Nibbles are unsigned,
// and lie as [depth / 8][columns] words. The zero points are shifted to match.
struct Strip {
  const uint8_t* codes;
  // [groups][columns], in float32 or in 16 bits that hold them exactly.
  const void* scales;
  DType scale_type;
  // Null if all are `zero`.
  const float* zeros;
  float zero;
  int64_t groups;
  // The depth of each. It lies within one block.
  int64_t group;
};

}  // namespace
}  // namespace netparity::simd
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/layers/blocked.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToSigned<decltype(kTag)> kWordTag;
constexpr int64_t kStripVectors = kStripColumns / kLanes;

// Code k of the eight that start at `codes`. A nibble is left where it lies in its word, which
// saves a shift, and so comes out 16^k times too large. Only the last must move, for its sign.
template <int kBits>
HWY_INLINE Vector CodesAt(const uint8_t* codes, int k, int64_t column) {
  if constexpr (kBits == 8) {
    const hn::Rebind<int8_t, decltype(kTag)> bytes;
    return hn::ConvertTo(
        kTag, hn::PromoteTo(kWordTag, hn::LoadU(bytes, reinterpret_cast<const int8_t*>(codes) +
                                                           (k * kStripColumns) + column)));
  } else {
    const hn::RebindToUnsigned<decltype(kTag)> words;
    const auto word = hn::LoadU(words, reinterpret_cast<const uint32_t*>(codes) + column);
    return hn::ConvertTo(
        kTag, hn::BitCast(kWordTag, k == kNibblesInWord - 1
                                        ? hn::ShiftRight<28>(word)
                                        : hn::And(word, hn::Set(words, 15U << (4 * k)))));
  }
}

HWY_INLINE Vector ZerosAt(const Strip& strip, int64_t entry) {
  return strip.zeros == nullptr ? Splat(strip.zero) : hn::LoadU(kTag, strip.zeros + entry);
}

HWY_INLINE Vector ScalesAt(const Strip& strip, int64_t entry) {
  if (strip.scale_type == DType::kF32)
    return hn::LoadU(kTag, static_cast<const float*>(strip.scales) + entry);
  const auto bits = hn::LoadU(hn::Rebind<uint16_t, decltype(kTag)>(),
                              static_cast<const uint16_t*>(strip.scales) + entry);
  return strip.scale_type == DType::kBf16
             ? hn::PromoteTo(kTag, hn::BitCast(hn::Rebind<hwy::bfloat16_t, decltype(kTag)>(), bits))
             : hn::PromoteTo(kTag, hn::BitCast(hn::Rebind<hwy::float16_t, decltype(kTag)>(), bits));
}

// `x` makes up for what CodesAt multiplies by, and `x_sums` has the sum of each group of the row.
template <int kBits>
void MultiplyRow(const Strip& strip, const float* x, const float* x_sums, float* result) {
  constexpr int64_t kBytesOfEight = kStripColumns * kBits;
  constexpr int64_t kBytesAhead = 2048;
  std::fill_n(result, kStripColumns, 0);
  const uint8_t* codes = strip.codes;
  for (int64_t group = 0; group < strip.groups; ++group) {
    // Two for each column, so that no sum waits for the one before.
    Vectors<2 * kStripVectors> sums;
    HWY_UNROLL(16)
    for (Vector& sum : sums) sum = hn::Zero(kTag);
    for (int64_t done = 0; done < strip.group;
         done += kNibblesInWord, x += kNibblesInWord, codes += kBytesOfEight) {
      for (int64_t line = 0; line < kBytesOfEight; line += 64)
        __builtin_prefetch(codes + kBytesAhead + line);
      HWY_UNROLL(8)
      for (int k = 0; k < kNibblesInWord; ++k) {
        const Vector factor = hn::Set(kTag, x[k]);
        HWY_UNROLL(8)
        for (int64_t j = 0; j < kStripVectors; ++j) {
          Vector& sum = sums[(2 * j) + (k % 2)];
          sum = hn::MulAdd(CodesAt<kBits>(codes, k, j * kLanes), factor, sum);
          // Otherwise GCC converts all the codes first, and runs out of registers.
          asm volatile("" : "+v"(sum.raw));
        }
      }
    }
    HWY_UNROLL(8)
    for (int64_t j = 0; j < kStripVectors; ++j) {
      const int64_t entry = (group * kStripColumns) + (j * kLanes);
      const Vector sum = hn::NegMulAdd(ZerosAt(strip, entry), Splat(x_sums[group]),
                                       hn::Add(sums[2 * j], sums[(2 * j) + 1]));
      hn::StoreU(hn::MulAdd(sum, ScalesAt(strip, entry), hn::LoadU(kTag, result + (j * kLanes))),
                 kTag, result + (j * kLanes));
    }
  }
}

// Into the panels that a Product reads.
template <int kBits>
void Dequantize(const Strip& strip, int64_t depth, float* panels) {
  for (int64_t first = 0; first < depth; first += kNibblesInWord) {
    const uint8_t* codes = strip.codes + (first / kNibblesInWord * kStripColumns * kBits);
    for (int64_t column = 0; column < kStripColumns; column += kLanes) {
      const int64_t entry = (first / strip.group * kStripColumns) + column;
      const Vector scale = ScalesAt(strip, entry);
      const Vector zero = ZerosAt(strip, entry);
      float* to = panels + (((column / kPanel * depth) + first) * kPanel) + (column % kPanel);
      HWY_UNROLL(8)
      for (int k = 0; k < kNibblesInWord; ++k) {
        const Vector unit =
            Splat(kBits == 8 || k == kNibblesInWord - 1 ? 1 : 1.0 / (1U << (4 * k)));
        if (first + k < depth)
          hn::StoreU(hn::Mul(hn::MulSub(CodesAt<kBits>(codes, k, column), unit, zero), scale), kTag,
                     to + (k * kPanel));
      }
    }
  }
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {
namespace {

// A longer one would lose digits when the zero point's share is taken off.
int64_t GroupDepth(const BlockedFormat& format, int64_t depth) {
  constexpr int64_t kLongest = 32;
  return format.block >= depth ? kLongest : std::gcd(format.block, kLongest);
}

int64_t PaddedDepth(const BlockedFormat& format, int64_t depth) {
  return CeilDiv(depth, GroupDepth(format, depth)) * GroupDepth(format, depth);
}

// The code that is stored as 0.
int32_t Origin(const BlockedFormat& format) { return format.lowest + (format.bits == 8 ? 128 : 0); }

class Blocked final : public StripProduct {
 public:
  Blocked(const ConvProblem& problem, BlockedWeights weights, VectorWidth width)
      : StripProduct(problem, width),
        weights_(std::move(weights)),
        has_bytes_(weights_.format.bits == 8),
        multiply_row_(has_bytes_ ? NETPARITY_FOR_WIDTH(width, MultiplyRow<8>)
                                 : NETPARITY_FOR_WIDTH(width, MultiplyRow<4>)),
        dequantize_(has_bytes_ ? NETPARITY_FOR_WIDTH(width, Dequantize<8>)
                               : NETPARITY_FOR_WIDTH(width, Dequantize<4>)),
        scale_bytes_(weights_.scales.dtype() == DType::kF32 ? 4 : 2),
        group_(GroupDepth(weights_.format, depth())),
        padded_depth_(PaddedDepth(weights_.format, depth())) {}

 private:
  // From row `first` of the weights on.
  Strip StripAt(int64_t column, int64_t first = 0) const {
    const int64_t start = (column * padded_depth_) + (first * kStripColumns);
    const float* zeros = weights_.zeros.values<float>().data();
    return {static_cast<const uint8_t*>(weights_.codes.data()) + (start * weights_.format.bits / 8),
            static_cast<const uint8_t*>(weights_.scales.data()) + (start / group_ * scale_bytes_),
            weights_.scales.dtype(),
            weights_.zeros.size() == 1 ? nullptr : zeros + (start / group_),
            *zeros,
            padded_depth_ / group_,
            group_};
  }

  // The row as the vector code takes it, and behind it the sums.
  const float* PrepareRow(const float* x, float* row) const override {
    constexpr std::array<float, kNibblesInWord> kUnits = {1,       0x1p-4,  0x1p-8,  0x1p-12,
                                                          0x1p-16, 0x1p-20, 0x1p-24, 1};
    std::fill(std::copy_n(x, depth(), row), row + padded_depth_, 0);
    for (int64_t first = 0; first < padded_depth_; first += group_) {
      std::array<double, kNibblesInWord> sums{};
      for (float* eight = row + first; eight < row + first + group_; eight += kNibblesInWord) {
        for (int64_t k = 0; k < kNibblesInWord; ++k) sums[k] += eight[k];
        for (int64_t k = 0; k < kNibblesInWord && !has_bytes_; ++k) eight[k] *= kUnits[k];
      }
      row[padded_depth_ + (first / group_)] =
          static_cast<float>(std::reduce(sums.begin(), sums.end()));
    }
    return row;
  }

  void MultiplyRow(int64_t column, const float* row, float* sums) const override {
    multiply_row_(StripAt(column), row, row + padded_depth_, sums);
  }

  void Widen(int64_t column, int64_t first, int64_t count, float* panels) const override {
    dequantize_(StripAt(column, first), count, panels);
  }

  const void* Start(int64_t column) const override { return StripAt(column).codes; }

  BlockedWeights weights_;
  bool has_bytes_;
  decltype(&N_SSE2::MultiplyRow<4>) multiply_row_;
  decltype(&N_SSE2::Dequantize<4>) dequantize_;
  int64_t scale_bytes_;
  int64_t group_;
  int64_t padded_depth_;
};

// With blocks of 32, scales in float32 would be a fifth of all that a row must read.
Tensor InFewestBits(const Tensor& floats) {
  const bool fits_bf16 = FitsBf16(floats);
  if (!fits_bf16 && !FitsF16(floats)) return floats;
  const DType type = fits_bf16 ? DType::kBf16 : DType::kF16;
  Tensor halves = AllocateBuffer({type, floats.shape()});
  std::ranges::transform(floats.values<float>(), static_cast<uint16_t*>(halves.mutable_data()),
                         [type](float value) { return HalfBits(value, type); });
  return halves;
}

// `strip` starts as zeros.
void PackColumn(std::span<const int32_t> codes, const BlockedFormat& format, int64_t column,
                uint8_t* strip) {
  const int32_t origin = Origin(format);
  for (int64_t in = 0; const int32_t code : codes) {
    const auto stored = static_cast<uint8_t>(code - origin);
    if (format.bits == 8) {
      strip[(in * kStripColumns) + column] = stored;
    } else {
      const int64_t word = (in / kNibblesInWord * kStripColumns) + column;
      strip[(4 * word) + (in % kNibblesInWord / 2)] |= stored << (in % 2 * 4);
    }
    ++in;
  }
}

}  // namespace

Tensor PackBlockedCodes(const Tensor& codes, const BlockedFormat& format,
                        const std::function<void(const Tensor&)>& check) {
  const int64_t outs = codes.shape()[0];
  const int64_t ins = codes.shape()[1];
  const int64_t strip_bytes = kStripColumns * PaddedDepth(format, ins) * format.bits / 8;
  Tensor packed = AllocateBytes(CeilDiv(outs, kStripColumns) * strip_bytes);
  std::memset(packed.mutable_data(), 0, packed.byte_size());
  codes.ForEachRows([&](int64_t first, const Tensor& rows) {
    check(rows);
    for (int64_t out = first; out < first + rows.shape()[0]; ++out) {
      PackColumn(
          rows.values<int32_t>().subspan((out - first) * ins, ins), format, out % kStripColumns,
          static_cast<uint8_t*>(packed.mutable_data()) + (out / kStripColumns * strip_bytes));
    }
    return true;
  });
  return packed;
}

Tensor PackBlockedEntries(const Tensor& entries, const BlockedFormat& format, int64_t depth,
                          bool are_zeros) {
  const Tensor floats = entries.ConvertedTo(DType::kF32);
  const std::span values = floats.values<float>();
  const auto origin = static_cast<float>(are_zeros ? Origin(format) : 0);
  if (are_zeros && std::ranges::count(values, values[0]) == std::ssize(values))
    return Tensor::Of({}, {values[0] - origin});
  const int64_t outs = entries.shape()[0];
  const int64_t group = GroupDepth(format, depth);
  const int64_t groups = CeilDiv(depth, group);
  Tensor packed =
      Tensor::Filled({DType::kF32, {CeilDiv(outs, kStripColumns), groups, kStripColumns}}, 0);
  const std::span to = packed.mutable_values<float>();
  for (int64_t out = 0; out < outs; ++out) {
    for (int64_t i = 0; i < groups; ++i) {
      to[(((out / kStripColumns * groups) + i) * kStripColumns) + (out % kStripColumns)] =
          values[(out * entries.shape()[1]) + (i * group / format.block)] - origin;
    }
  }
  return are_zeros ? packed : InFewestBits(packed);
}

std::unique_ptr<Convolution> MakeBlocked(const ConvProblem& problem, BlockedWeights weights,
                                         VectorWidth width) {
  return std::make_unique<Blocked>(problem, std::move(weights), width);
}

}  // namespace netparity::simd
#endif
