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
// Steps of depth for each turn of the inner loop. With AVX-512's widest tile, a second would spill
// registers.
template <int64_t kColumns>
constexpr int64_t kUnrollOf = kLanes == 16 ? std::array{4, 2, 2, 1}[kColumns - 1] : 4;
// Only AVX-512 stores a part of a vector as fast as a whole one.
constexpr bool kHasMasks = kLanes == 16;

template <Word kWord>
HWY_INLINE Vector AddProduct(Vector sum, Vector a, Vector b) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  if constexpr (kWord == Word::kFloat) {
    // With nearly all registers taken, GCC's own choice of forms and order spills sums, and costs a
    // tenth.
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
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

// A strip is a few rows of the result, which are computed a tile at a time. This is where one
// starts.
struct Cursor {
  int64_t row = 0;
  // From the product's x.
  int64_t line_start = 0;
  int64_t in_line = 0;
};

// Weights come from main memory, so those needed next are fetched a little at each step.
struct Prefetch {
  const char* next;
  int64_t step;
};

// Otherwise GCC works out before the sums all that depends on it, and runs out of registers.
template <typename T>
HWY_INLINE T* Opaque(T* pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

// Takes a copy of the fields that every tile needs, since a store could change them for all that
// the compiler knows.
class Finisher {
 public:
  Finisher(const Product& p, int64_t first_row)
      : result_(p.result + (first_row * p.result_stride)),
        addend_(p.addend == nullptr ? nullptr : p.addend + (first_row * p.result_stride)),
        bias_(p.bias),
        stride_(p.result_stride),
        activation_(&p.activation) {}

  void MoveDown(int64_t rows) {
    result_ += rows * stride_;
    if (addend_ != nullptr) addend_ += rows * stride_;
  }

  // Asks for the lines of the tile below, which would otherwise hold up its stores.
  template <int64_t kRows, int64_t kPanels>
  HWY_INLINE void PrefetchBelow(int64_t column) const {
    const float* line = Opaque(addend_ == nullptr ? result_ : addend_) + (kRows * stride_) + column;
    HWY_UNROLL(6)
    for (int64_t i = 0; i < kRows; ++i, line += stride_) {
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kPanels; ++j)
        __builtin_prefetch(line + (j * kPanel), /*rw=*/0, /*locality=*/2);
    }
  }

  template <int64_t kRows, int64_t kColumns>
  HWY_INLINE void Store(Vectors<kRows * kColumns>& sums, int64_t column, int64_t end) const {
    const auto last = hn::FirstN(kTag, std::min(end - column - ((kColumns - 1) * kLanes), kLanes));
    const auto load = [&](const float* row, int64_t j) HWY_ATTR {
      return kHasMasks && j == kColumns - 1 ? hn::MaskedLoad(last, kTag, row + (j * kLanes))
                                            : hn::LoadU(kTag, row + (j * kLanes));
    };
    const auto add = [&](const float* row, int64_t stride) HWY_ATTR {
      HWY_UNROLL(6)
      for (int64_t i = 0; i < kRows; ++i, row += stride) {
        HWY_UNROLL(4)
        for (int64_t j = 0; j < kColumns; ++j)
          sums[(i * kColumns) + j] = hn::Add(sums[(i * kColumns) + j], load(row, j));
      }
    };
    if (bias_ != nullptr) add(bias_ + column, 0);
    if (addend_ != nullptr) add(Opaque(addend_) + column, stride_);
    const float low = Opaque(activation_)->low;
    const float high = Opaque(activation_)->high;
    if (low > -INFINITY) {
      HWY_UNROLL(24)
      for (Vector& sum : sums) sum = hn::Max(Splat(low), sum);
    }
    if (high < INFINITY) {
      HWY_UNROLL(24)
      for (Vector& sum : sums) sum = hn::Min(Splat(high), sum);
    }
    float* row = Opaque(result_) + column;
    HWY_UNROLL(6)
    for (int64_t i = 0; i < kRows; ++i, row += stride_) {
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kColumns; ++j) {
        if (kHasMasks && j == kColumns - 1) {
          hn::BlendedStore(sums[(i * kColumns) + j], last, kTag, row + (j * kLanes));
        } else {
          hn::StoreU(sums[(i * kColumns) + j], kTag, row + (j * kLanes));
        }
      }
    }
  }

  // For a last tile that reaches past the end. `sums` has rows of `width`.
  HWY_NOINLINE void StorePart(std::span<const float> sums, int64_t width, int64_t begin,
                              int64_t end) const {
    for (int64_t i = 0, row = 0, column = begin; i < std::ssize(sums); i += kLanes) {
      const int64_t at = (row * stride_) + column;
      const size_t count = std::min(kLanes, end - column);
      Vector sum = hn::LoadU(kTag, &sums[i]);
      if (bias_ != nullptr) sum = hn::Add(sum, hn::LoadN(kTag, bias_ + column, count));
      if (addend_ != nullptr) sum = hn::Add(sum, hn::LoadN(kTag, addend_ + at, count));
      hn::StoreN(hn::Min(Splat(activation_->high), hn::Max(Splat(activation_->low), sum)), kTag,
                 result_ + at, count);
      column += kLanes;
      if (column < begin + width) continue;
      column = begin;
      ++row;
    }
  }

 private:
  float* result_;
  const float* addend_;
  const float* bias_;
  int64_t stride_;
  // Its bounds come first in a minimum or maximum, since x86 gives the second operand if either is
  // NaN.
  const Activation* activation_;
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

// Moves on to the next strip.
template <int64_t kRows>
HWY_INLINE std::array<const float*, kTileRows> TakeRows(const Product& p, Cursor& at) {
  std::array<const float*, kTileRows> x;
  const float* row = p.x + at.line_start + (at.in_line * p.row_stride);
  at.row += kRows;
  if (at.in_line + kRows < p.line_rows) {
    at.in_line += kRows;
    HWY_UNROLL(6)
    for (int64_t i = 0; i < kRows; ++i) x[i] = row + (i * p.row_stride);
    return x;
  }
  HWY_UNROLL(6)
  for (int64_t i = 0; i < kRows; ++i) {
    x[i] = p.x + at.line_start + (at.in_line * p.row_stride);
    if (++at.in_line < p.line_rows) continue;
    at.in_line = 0;
    at.line_start += p.line_stride;
  }
  return x;
}

template <Word kWord, int64_t kRows, int64_t kColumns>
HWY_INLINE Vectors<kRows * kColumns> SumTile(const Product& p,
                                             const std::array<const float*, kTileRows>& x,
                                             const float* weights, Prefetch& prefetch) {
  constexpr int64_t kUnroll = kUnrollOf<kColumns>;
  const int64_t panel_stride = p.runs * p.run_length * kPanel;
  Vectors<kRows * kColumns> sums;
  HWY_UNROLL(24)
  for (Vector& sum : sums) sum = hn::Zero(kTag);
  for (int64_t run = 0, start = 0; run < p.runs; ++run, start += p.run_stride) {
    int64_t k = start;
    for (; k + kUnroll <= start + p.run_length; k += kUnroll, weights += kUnroll * kPanel) {
      constexpr int64_t kLines = CeilDiv(CeilDiv(kColumns, kVectorsInPanel) * kUnroll, 2);
      HWY_UNROLL(4)
      for (int64_t line = 0; line < kLines; ++line)
        __builtin_prefetch(prefetch.next + (line * prefetch.step), /*rw=*/0, /*locality=*/2);
      prefetch.next += kLines * prefetch.step;
      HWY_UNROLL(4)
      for (int64_t i = 0; i < kUnroll; ++i)
        AddStep<kWord, kRows, kColumns>(x, k + i, weights + (i * kPanel), panel_stride, sums);
    }
    for (; kUnroll > 1 && k < start + p.run_length; ++k, weights += kPanel)
      AddStep<kWord, kRows, kColumns>(x, k, weights, panel_stride, sums);
  }
  return sums;
}

// Columns [begin, end) of so many strips, in tiles of kColumns vectors. Only the last vector of all
// may be partly filled.
template <Word kWord, int64_t kRows, int64_t kColumns>
void MultiplyStrips(const Product& p, Cursor& cursor, int64_t strips, int64_t begin, int64_t end,
                    Prefetch& shared_prefetch) {
  Finisher finisher(p, cursor.row);
  Prefetch prefetch = shared_prefetch;
  for (; strips > 0; --strips, finisher.MoveDown(kRows)) {
    const std::array x = TakeRows<kRows>(p, cursor);
    for (int64_t column = begin; column < end; column += kColumns * kLanes) {
      finisher.PrefetchBelow<kRows, CeilDiv(kColumns, kVectorsInPanel)>(column);
      Vectors<kRows * kColumns> sums = SumTile<kWord, kRows, kColumns>(
          p, x, Opaque(p.weights + (column * p.runs * p.run_length)), prefetch);
      if (kHasMasks || column + (kColumns * kLanes) <= end) {
        finisher.Store<kRows, kColumns>(sums, column, end);
        continue;
      }
      std::array<float, kRows * kColumns * kLanes> spilled;
      HWY_UNROLL(24)
      for (int64_t i = 0; i < kRows * kColumns; ++i)
        hn::StoreU(sums[i], kTag, &spilled[i * kLanes]);
      Finisher(p, cursor.row - kRows).StorePart(spilled, kColumns * kLanes, column, end);
    }
  }
  shared_prefetch = prefetch;
}

template <Word kWord, int64_t... kIndex>
constexpr auto ListStrips(std::integer_sequence<int64_t, kIndex...> /*indices*/) {
  return std::array{
      &MultiplyStrips<kWord, (kIndex / kMostVectors) + 1, (kIndex % kMostVectors) + 1>...};
}

// The widest tiles, and then narrower ones of one width.
struct Tiling {
  Tiling(int64_t begin, int64_t end) {
    const int64_t vectors = CeilDiv(end - begin, kLanes);
    int64_t left = vectors % kMostVectors;
    // A tile of one or two vectors waits for its loads. Tiles of three do not.
    if (kMostVectors == 4 && left > 0 && vectors >= 3 * (4 - left)) {
      narrow_vectors = 3;
      left = 3 * (4 - left);
    } else {
      narrow_vectors = left;
    }
    wide_end = std::min(begin + ((vectors - left) * kLanes), end);
  }

  int64_t wide_end;
  int64_t narrow_vectors;
};

// Columns [begin, end) of all rows. Their weights stay in the cache meanwhile.
template <Word kWord>
void MultiplyColumns(const Product& p, int64_t strips, int64_t rows, int64_t begin, int64_t end,
                     Prefetch prefetch) {
  static constexpr auto kStrips =
      ListStrips<kWord>(std::make_integer_sequence<int64_t, kTileRows * kMostVectors>());
  const Tiling tiling(begin, end);
  // What a second pass reads should still be in the first cache.
  constexpr int64_t kStripsInTurn = 4;
  const bool has_second_pass =
      p.activation.loop || (begin < tiling.wide_end && tiling.wide_end < end);
  const int64_t most = has_second_pass ? kStripsInTurn : strips;
  // Only the last strips are a row short.
  const int64_t full_strips = p.rows - ((rows - 1) * strips);
  Cursor cursor;
  for (int64_t strip = 0; strip < strips;) {
    const bool is_full = strip < full_strips;
    const int64_t count = std::min((is_full ? full_strips : strips) - strip, most);
    const auto* functions = &kStrips[(rows - (is_full ? 1 : 2)) * kMostVectors];
    const Cursor start = cursor;
    if (begin < tiling.wide_end)
      functions[kMostVectors - 1](p, cursor, count, begin, tiling.wide_end, prefetch);
    if (tiling.wide_end < end) {
      cursor = start;
      functions[tiling.narrow_vectors - 1](p, cursor, count, tiling.wide_end, end, prefetch);
    }
    p.activation.loop.InPlace(p.result + (start.row * p.result_stride) + begin,
                              cursor.row - start.row, end - begin, p.result_stride);
    strip += count;
  }
}

template <Word kWord>
void MultiplyAll(const Product& given) {
  Product p = given;
  if (p.line_rows == 1) {
    p.row_stride = p.line_stride;
    p.line_rows = INT64_MAX;
  }
  const int64_t depth = p.runs * p.run_length;
  const int64_t strips = CeilDiv(p.rows, kTileRows);
  const int64_t rows = CeilDiv(p.rows, strips);
  const int64_t prefetch_step = std::min<int64_t>(CeilDiv(128, strips), 64);
  constexpr int64_t kCachedWords = 16384;
  const int64_t width =
      p.group_columns > 0
          ? p.group_columns
          : std::max<int64_t>(kCachedWords / (depth * kTileColumns), 1) * kTileColumns;
  for (int64_t begin = 0, end = 0; begin < p.columns; begin = end) {
    end = std::min(begin + width, p.columns);
    // A narrow rest would be slow alone.
    if (p.group_columns == 0 && p.columns - end <= kTileColumns / 2) end = p.columns;
    const float* next = end < p.columns ? p.weights + (end * depth) : p.next_weights;
    MultiplyColumns<kWord>(p, strips, rows, begin, end,
                           {reinterpret_cast<const char*>(next), prefetch_step});
    if (p.group_columns > 0) p.x += depth;
  }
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
