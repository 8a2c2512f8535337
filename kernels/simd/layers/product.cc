#include "kernels/simd/layers/product.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/layers/product.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
// Highway's own targets with this ask more of the processor. Only AddProduct's call can use it.
#if HWY_TARGET == HWY_AVX3
#pragma GCC target("avx512bf16")
#endif
namespace netparity::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kVectorsInPanel = kPanel / kLanes;
constexpr int64_t kMostVectors = std::max(kTileVectors, kVectorsInPanel);
constexpr int64_t kTileColumns = kMostVectors * kLanes;
// Steps of depth for each turn of the inner loop. With AVX-512 a second would spill registers.
constexpr int64_t kUnroll = kLanes == 16 ? 1 : 4;

template <Word kWord>
HWY_INLINE Vector AddProduct(Vector sum, Vector a, Vector b) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (kWord == Word::kFloat) {
    // With all 16 registers taken, GCC's own choice of forms and order spills sums, and costs a
    // tenth.
    asm volatile("vfmadd231ps %2, %1, %0" : "+x"(sum.raw) : "x"(a.raw), "x"(b.raw));
    return sum;
  }
#endif
  if constexpr (kWord == Word::kFloat) return hn::MulAdd(a, b, sum);
#if HWY_TARGET == HWY_AVX3
  if constexpr (kWord == Word::kNativeBf16Pair)
    return {_mm512_dpbf16_ps(sum.raw, reinterpret_cast<__m512bh>(a.raw),
                             reinterpret_cast<__m512bh>(b.raw))};
#endif
  const hn::RebindToUnsigned<decltype(kTag)> bits;
  const Vector upper = hn::BitCast(kTag, hn::Set(bits, 0xFFFF0000U));
  const Vector lower_a = hn::BitCast(kTag, hn::ShiftLeft<16>(hn::BitCast(bits, a)));
  const Vector lower_b = hn::BitCast(kTag, hn::ShiftLeft<16>(hn::BitCast(bits, b)));
  return hn::MulAdd(lower_a, lower_b, hn::MulAdd(hn::And(a, upper), hn::And(b, upper), sum));
}

// A few rows of the result, which are computed a tile at a time.
struct Strip {
  std::array<const float*, kTileRows> x;
  int64_t first_row;
  // Weights come from main memory, so those needed next are fetched a little at each step.
  const char* prefetch;
  int64_t prefetch_step;
};

// Takes a copy of the fields that every tile needs, since a store could change them for all that
// the compiler knows.
class Finisher {
 public:
  Finisher(const Product& p, int64_t first_row)
      : result_(p.result + (first_row * p.result_stride)),
        addend_(p.addend == nullptr ? nullptr : p.addend + (first_row * p.result_stride)),
        bias_(p.bias),
        stride_(p.result_stride),
        low_(p.activation.low),
        high_(p.activation.high) {}

  // Asks for the lines of the tile below, which would otherwise hold up its stores.
  template <int64_t kRows, int64_t kPanels>
  HWY_INLINE void PrefetchBelow(int64_t column) const {
    const float* line = (addend_ == nullptr ? result_ : addend_) + (kRows * stride_) + column;
    HWY_UNROLL(6)
    for (int64_t i = 0; i < kRows; ++i, line += stride_) {
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kPanels; ++j)
        __builtin_prefetch(line + (j * kPanel), /*rw=*/0, /*locality=*/2);
    }
  }

  template <int64_t kRows, int64_t kColumns>
  HWY_INLINE void Store(Vectors<kRows * kColumns>& sums, int64_t column) const {
    const auto add = [&](const float* row, int64_t stride) HWY_ATTR {
      HWY_UNROLL(6)
      for (int64_t i = 0; i < kRows; ++i, row += stride) {
        HWY_UNROLL(4)
        for (int64_t j = 0; j < kColumns; ++j)
          sums[(i * kColumns) + j] =
              hn::Add(sums[(i * kColumns) + j], hn::LoadU(kTag, row + (j * kLanes)));
      }
    };
    if (bias_ != nullptr) add(bias_ + column, 0);
    if (addend_ != nullptr) add(addend_ + column, stride_);
    if (low_ > -INFINITY) {
      HWY_UNROLL(24)
      for (Vector& sum : sums) sum = hn::Max(Splat(low_), sum);
    }
    if (high_ < INFINITY) {
      HWY_UNROLL(24)
      for (Vector& sum : sums) sum = hn::Min(Splat(high_), sum);
    }
    float* row = result_ + column;
    HWY_UNROLL(6)
    for (int64_t i = 0; i < kRows; ++i, row += stride_) {
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kColumns; ++j)
        hn::StoreU(sums[(i * kColumns) + j], kTag, row + (j * kLanes));
    }
  }

  // For a last tile that reaches past the end. `sums` has rows of `width`.
  HWY_NOINLINE void StorePart(std::span<const float> sums, int64_t width, int64_t begin,
                              int64_t end) const {
    for (int64_t i = 0; i < std::ssize(sums); i += kLanes) {
      const int64_t column = begin + (i % width);
      const int64_t at = (i / width * stride_) + column;
      const size_t count = std::min(kLanes, end - column);
      Vector sum = hn::LoadU(kTag, &sums[i]);
      if (bias_ != nullptr) sum = hn::Add(sum, hn::LoadN(kTag, bias_ + column, count));
      if (addend_ != nullptr) sum = hn::Add(sum, hn::LoadN(kTag, addend_ + at, count));
      hn::StoreN(hn::Min(Splat(high_), hn::Max(Splat(low_), sum)), kTag, result_ + at, count);
    }
  }

 private:
  float* result_;
  const float* addend_;
  const float* bias_;
  int64_t stride_;
  // They come first in a minimum or maximum, since x86 gives the second operand if either is NaN.
  float low_;
  float high_;
};

// Word k of each row, times one row of the weights.
template <Word kWord, int64_t kRows, int64_t kColumns>
HWY_INLINE void AddStep(const std::array<const float*, kTileRows>& x, int64_t k,
                        const float* weights, int64_t panel_stride,
                        Vectors<kRows * kColumns>& sums) {
  Vectors<kColumns> factors;
  HWY_UNROLL(4)
  for (int64_t j = 0; j < kColumns; ++j) {
    const float* panel = weights + (j / kVectorsInPanel * panel_stride);
    factors[j] = hn::Load(kTag, panel + (j % kVectorsInPanel * kLanes));
  }
  HWY_UNROLL(6)
  for (int64_t i = 0; i < kRows; ++i) {
    const Vector word = hn::Set(kTag, x[i][k]);
    HWY_UNROLL(4)
    for (int64_t j = 0; j < kColumns; ++j) {
      Vector& sum = sums[(i * kColumns) + j];
      sum = AddProduct<kWord>(sum, word, factors[j]);
    }
  }
}

// Columns [begin, end) of the strip, in tiles of kColumns vectors. Only the last vector of all may
// be partly filled.
template <Word kWord, int64_t kRows, int64_t kColumns>
void MultiplyStrip(const Product& p, Strip& strip, int64_t begin, int64_t end) {
  constexpr int64_t kPanels = CeilDiv(kColumns, kVectorsInPanel);
  const Finisher finisher(p, strip.first_row);
  const std::array x = strip.x;
  const int64_t run_length = p.run_length;
  const int64_t run_stride = p.run_stride;
  const int64_t runs = p.runs;
  const int64_t panel_stride = runs * run_length * kPanel;
  const char* ahead = strip.prefetch;
  const int64_t step = strip.prefetch_step;
  const float* weights = p.weights + (begin / kPanel * panel_stride);
  for (int64_t column = begin; column < end; column += kColumns * kLanes) {
    finisher.PrefetchBelow<kRows, kPanels>(column);
    Vectors<kRows * kColumns> sums;
    HWY_UNROLL(24)
    for (Vector& sum : sums) sum = hn::Zero(kTag);
    for (int64_t run = 0, start = 0; run < runs; ++run, start += run_stride) {
      int64_t k = start;
      for (; k + kUnroll <= start + run_length; k += kUnroll, weights += kUnroll * kPanel) {
        HWY_UNROLL(4)
        for (int64_t line = 0; line < CeilDiv(kPanels * kUnroll, 2); ++line, ahead += step)
          __builtin_prefetch(ahead, /*rw=*/0, /*locality=*/2);
        HWY_UNROLL(4)
        for (int64_t i = 0; i < kUnroll; ++i)
          AddStep<kWord, kRows, kColumns>(x, k + i, weights + (i * kPanel), panel_stride, sums);
      }
      for (; kUnroll > 1 && k < start + run_length; ++k, weights += kPanel)
        AddStep<kWord, kRows, kColumns>(x, k, weights, panel_stride, sums);
    }
    weights += (kPanels - 1) * panel_stride;
    if (column + (kColumns * kLanes) <= end) {
      finisher.Store<kRows, kColumns>(sums, column);
      continue;
    }
    std::array<float, kRows * kColumns * kLanes> spilled;
    HWY_UNROLL(24)
    for (int64_t i = 0; i < kRows * kColumns; ++i) hn::StoreU(sums[i], kTag, &spilled[i * kLanes]);
    Finisher(p, strip.first_row).StorePart(spilled, kColumns * kLanes, column, end);
  }
  strip.prefetch = ahead;
}

template <Word kWord, int64_t... kIndex>
constexpr auto ListStrips(std::integer_sequence<int64_t, kIndex...> /*indices*/) {
  return std::array{
      &MultiplyStrip<kWord, (kIndex / kMostVectors) + 1, (kIndex % kMostVectors) + 1>...};
}

// Columns [begin, end) of all rows. Their weights stay in the cache meanwhile.
template <Word kWord>
void MultiplyColumns(const Product& p, int64_t begin, int64_t end) {
  static constexpr auto kStrips =
      ListStrips<kWord>(std::make_integer_sequence<int64_t, kTileRows * kMostVectors>());
  const int64_t passes = CeilDiv(p.rows, kTileRows);
  const float* next = end < p.columns ? p.weights + (end * p.runs * p.run_length) : p.next_weights;
  Strip strip = {.first_row = 0,
                 .prefetch = reinterpret_cast<const char*>(next),
                 .prefetch_step = std::min<int64_t>(CeilDiv(128, passes), 64)};
  const int64_t whole_end = end - ((end - begin) % kTileColumns);
  // Only the last passes are a row short.
  const int64_t most_rows = CeilDiv(p.rows, passes);
  const int64_t full_passes = p.rows - ((most_rows - 1) * passes);
  int64_t line_start = 0;
  int64_t in_line = 0;
  for (int64_t pass = 0; pass < passes; ++pass) {
    const int64_t rows = pass < full_passes ? most_rows : most_rows - 1;
    for (int64_t i = 0; i < rows; ++i) {
      strip.x[i] = p.x + line_start + (in_line * p.row_stride);
      if (++in_line < p.line_rows) continue;
      in_line = 0;
      line_start += p.line_stride;
    }
    const auto* strips = &kStrips[(rows - 1) * kMostVectors];
    if (begin < whole_end) strips[kMostVectors - 1](p, strip, begin, whole_end);
    if (whole_end < end) strips[CeilDiv(end - whole_end, kLanes) - 1](p, strip, whole_end, end);
    // Whole rows are one run.
    const int64_t joined = end - begin == p.result_stride ? rows : 1;
    for (int64_t i = 0; p.activation.loop != nullptr && i < rows; i += joined) {
      float* row = p.result + ((strip.first_row + i) * p.result_stride) + begin;
      p.activation.loop(row, row, row, joined * (end - begin));
    }
    strip.first_row += rows;
  }
}

template <Word kWord>
void MultiplyAll(const Product& p) {
  constexpr int64_t kCachedWords = 16384;
  const int64_t group =
      std::max<int64_t>(kCachedWords / (p.runs * p.run_length * kTileColumns), 1) * kTileColumns;
  for (int64_t begin = 0; begin < p.columns; begin += group)
    MultiplyColumns<kWord>(p, begin, std::min(begin + group, p.columns));
}

[[maybe_unused]] Multiply Find(Word word) {
#if HWY_TARGET == HWY_AVX3
  if (word == Word::kNativeBf16Pair) return MultiplyAll<Word::kNativeBf16Pair>;
#endif
  return word == Word::kFloat ? MultiplyAll<Word::kFloat> : MultiplyAll<Word::kBf16Pair>;
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

Multiply MultiplyFor(VectorWidth width, Word word) {
  return NETPARITY_FOR_WIDTH(width, Find)(word);
}

}  // namespace netparity::simd
#endif
