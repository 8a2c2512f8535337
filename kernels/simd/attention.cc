#include "kernels/simd/attention.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/attention.cc"
#include <hwy/foreach_target.h>

#include <numbers>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// Everything is transposed here, with a query in each lane. Softmax then needs no sum across lanes,
// and k and v, whose elements are broadcast, may lie in any layout.
constexpr int64_t kBlock = kTileVectors * kLanes;

// c [rows][kBlock] = a [rows][depth] x b [depth][kBlock]
struct Product {
  const float* a;
  MatrixStrides strides;
  const float* b;
  float* c;
  int64_t depth;
  // To what c holds.
  bool adds = false;
};

template <int64_t kRows, int64_t kColumns>
void MultiplyTile(const Product& p, int64_t first_row) {
  Vectors<kRows * kColumns> sums;
  HWY_UNROLL(24)
  for (int64_t i = 0; i < kRows * kColumns; ++i) sums[i] = hn::Zero(kTag);
  const MatrixStrides strides = p.strides;
  const float* a = p.a + (first_row * strides.row);
  for (const float* b = p.b; b != p.b + (p.depth * kBlock); b += kBlock, a += strides.column) {
    Vectors<kColumns> row;
    HWY_UNROLL(4)
    for (int64_t j = 0; j < kColumns; ++j) row[j] = hn::Load(kTag, b + (j * kLanes));
    HWY_UNROLL(6)
    for (int64_t i = 0; i < kRows; ++i) {
      const Vector factor = hn::Set(kTag, a[i * strides.row]);
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kColumns; ++j)
        sums[(i * kColumns) + j] = hn::MulAdd(factor, row[j], sums[(i * kColumns) + j]);
    }
  }
  HWY_UNROLL(24)
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    float* c = p.c + ((first_row + (i / kColumns)) * kBlock) + (i % kColumns * kLanes);
    hn::Store(p.adds ? hn::Add(sums[i], hn::Load(kTag, c)) : sums[i], kTag, c);
  }
}

template <int64_t... kIndex>
constexpr auto ListTiles(std::integer_sequence<int64_t, kIndex...> /*indices*/) {
  return std::array{&MultiplyTile<(kIndex / kTileVectors) + 1, (kIndex % kTileVectors) + 1>...};
}

void Multiply(const Product& product, int64_t rows, int64_t vectors) {
  constexpr auto kTiles =
      ListTiles(std::make_integer_sequence<int64_t, kTileRows * kTileVectors>());
  for (int64_t row = 0; row < rows; row += kTileRows)
    kTiles[((std::min(kTileRows, rows - row) - 1) * kTileVectors) + vectors - 1](product, row);
}

HWY_INLINE void Transpose(Vectors<kLanes>& square) {
  HWY_UNROLL(4)
  for (int64_t round = 1; round < kLanes; round *= 2) {
    const Vectors<kLanes> before = square;
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      square[2 * i] = hn::InterleaveWholeLower(kTag, before[i], before[i + (kLanes / 2)]);
      square[(2 * i) + 1] = hn::InterleaveWholeUpper(kTag, before[i], before[i + (kLanes / 2)]);
    }
  }
}

// A vector of columns, of up to a vector of rows. Lanes past the last row repeat it.
HWY_INLINE Vectors<kLanes> LoadTransposed(const float* first, int64_t stride, int64_t rows) {
  Vectors<kLanes> square;
  HWY_UNROLL(16)
  for (int64_t row = 0; row < kLanes; ++row)
    square[row] = hn::LoadU(kTag, first + (std::min(row, rows - 1) * stride));
  Transpose(square);
  return square;
}

// One column of up to a vector of rows. Lanes past the last row repeat it.
class Rows {
 public:
  Rows(int64_t stride, int64_t count) : stride_(stride) {
    const hn::RebindToSigned<decltype(kTag)> tag;
    offsets_ = hn::Mul(
        hn::Min(hn::Iota(tag, 0), hn::Set(tag, static_cast<int32_t>(std::min(count, kLanes) - 1))),
        hn::Set(tag, static_cast<int32_t>(stride)));
  }

  Vector Load(const float* first) const {
    return stride_ == 0 ? hn::Set(kTag, *first) : hn::GatherIndex(kTag, first, offsets_);
  }

 private:
  hn::Vec<hn::RebindToSigned<decltype(kTag)>> offsets_;
  int64_t stride_;
};

// The scores of a block: a row of kBlock for each key, of which kVectors vectors are in use.
template <int64_t kVectors>
class Scores {
 public:
  Scores(float* products, int64_t keys) : start_(products), end_(products + (keys * kBlock)) {}

  void ScaleAndMask(const AttentionProblem& p, const AttentionHead& head, int64_t first) const {
    const Vector scale = hn::Set(kTag, head.scale);
    for (int64_t lane = 0; lane < kVectors * kLanes; lane += kLanes) {
      const Rows mask_rows(p.mask.row, p.queries - first - lane);
      float* at = start_ + lane;
      for (const KeyRun& run : head.runs) {
        const float* mask =
            run.mask == nullptr ? nullptr : run.mask + ((first + lane) * p.mask.row);
        const int64_t rows = p.queries - first - lane;
        const bool has_squares = mask != nullptr && p.mask.column == 1 && p.mask.row > 0;
        int64_t key = 0;
        for (; has_squares && key + kLanes <= run.count; key += kLanes) {
          const Vectors<kLanes> square = LoadTransposed(mask + key, p.mask.row, rows);
          HWY_UNROLL(16)
          for (int64_t j = 0; j < kLanes; ++j, at += kBlock)
            hn::Store(hn::Add(hn::Mul(hn::Load(kTag, at), scale), square[j]), kTag, at);
        }
        for (; key < run.count; ++key, at += kBlock) {
          const Vector score = hn::Mul(hn::Load(kTag, at), scale);
          hn::Store(mask == nullptr ? score
                                    : hn::Add(score, mask_rows.Load(mask + (key * p.mask.column))),
                    kTag, at);
        }
      }
    }
  }

  // Each becomes exp((score - largest) * scale). Gives their sum for each query.
  template <bool kMayFlush>
  void Exponentiate(float scale, float* sums) const {
    constexpr int64_t kKeysInFloat32 = 16;
    const Vectors<kVectors> largest = Largest();
    std::array<LongSum, kVectors> totals{};
    for (float *row = start_, *const end = end_; row < end;) {
      Vectors<kVectors> parts;
      parts.fill(hn::Zero(kTag));
      for (int64_t key = 0; key < kKeysInFloat32 && row < end; ++key, row += kBlock) {
        HWY_UNROLL(4)
        for (int64_t j = 0; j < kVectors; ++j) {
          const Vector gap =
              hn::Mul(hn::Sub(hn::Load(kTag, row + (j * kLanes)), largest[j]), Splat(scale));
          const Vector weight = kMayFlush ? FlushedExpOfNegative(gap) : ExpOfNegative(gap);
          parts[j] = hn::Add(parts[j], weight);
          hn::Store(weight, kTag, row + (j * kLanes));
        }
      }
      for (int64_t j = 0; j < kVectors; ++j) totals[j].Add(parts[j]);
    }
    for (int64_t j = 0; j < kVectors; ++j)
      hn::StoreU(totals[j].Rounded(), kTag, sums + (j * kLanes));
  }

  void Divide(const float* sums, bool nan_to_zero) const {
    for (int64_t lane = 0; lane < kVectors * kLanes; lane += kLanes) {
      const Vector inverse = hn::Div(Splat(1), hn::LoadU(kTag, sums + lane));
      const auto is_zeroed = nan_to_zero ? hn::IsNaN(inverse) : hn::MaskFalse(kTag);
      for (float* at = start_ + lane; at < end_; at += kBlock)
        hn::Store(hn::IfThenZeroElse(is_zeroed, hn::Mul(hn::Load(kTag, at), inverse)), kTag, at);
    }
  }

 private:
  HWY_INLINE Vectors<kVectors> Largest() const {
    Vectors<kVectors> largest;
    largest.fill(Splat(-INFINITY));
    for (const float* row = start_; row < end_; row += kBlock) {
      HWY_UNROLL(4)
      for (int64_t j = 0; j < kVectors; ++j)
        largest[j] = hn::Max(largest[j], hn::Load(kTag, row + (j * kLanes)));
    }
    return largest;
  }

  float* start_;
  float* end_;
};

// Up to a vector of queries. Lanes past the last repeat it.
void LoadQueries(const AttentionProblem& p, const float* q, int64_t count, float* columns) {
  int64_t i = 0;
  for (; p.q.column == 1 && i + kLanes <= p.key_width; i += kLanes) {
    const Vectors<kLanes> square = LoadTransposed(q + i, p.q.row, count);
    HWY_UNROLL(16)
    for (int64_t j = 0; j < kLanes; ++j) hn::Store(square[j], kTag, columns + ((i + j) * kBlock));
  }
  const Rows rows(p.q.row, count);
  for (; i < p.key_width; ++i)
    hn::Store(rows.Load(q + (i * p.q.column)), kTag, columns + (i * kBlock));
}

void StoreResults(const AttentionProblem& p, const float* columns, int64_t count, float* result) {
  int64_t done = 0;
  for (; p.result.column == 1 && done + kLanes <= p.value_width; done += kLanes) {
    Vectors<kLanes> square;
    HWY_UNROLL(16)
    for (int64_t j = 0; j < kLanes; ++j)
      square[j] = hn::Load(kTag, columns + ((done + j) * kBlock));
    Transpose(square);
    HWY_UNROLL(16)
    for (int64_t row = 0; row < kLanes; ++row) {
      if (row < count) hn::StoreU(square[row], kTag, result + (row * p.result.row) + done);
    }
  }
  for (int64_t row = 0; row < std::min(count, kLanes); ++row) {
    for (int64_t i = done; i < p.value_width; ++i)
      result[(row * p.result.row) + (i * p.result.column)] = columns[(i * kBlock) + row];
  }
}

void SumValues(const AttentionProblem& p, const AttentionHead& head, const float* weights,
               int64_t vectors, float* sums) {
  // One running sum over many keys would lose digits.
  constexpr int64_t kKeysInSum = 256;
  bool adds = false;
  for (const KeyRun& run : head.runs) {
    for (int64_t key = 0; key < run.count; key += kKeysInSum) {
      Multiply({run.v + (key * run.v_strides.row),
                {run.v_strides.column, run.v_strides.row},
                weights + (key * kBlock),
                sums,
                std::min(kKeysInSum, run.count - key),
                std::exchange(adds, true)},
               p.value_width, vectors);
    }
    weights += run.count * kBlock;
  }
  if (!adds) std::fill_n(sums, p.value_width * kBlock, 0);
}

// From the products of queries and keys to the results.
template <int64_t kVectors>
void Weigh(const AttentionProblem& p, const AttentionHead& head, int64_t first, float* products,
           float* results) {
  const int64_t keys = head.runs[0].count + head.runs[1].count;
  const Scores<kVectors> scores(products, keys);
  const bool is_plain =
      head.finite && head.scale > 0 && head.runs[0].mask == nullptr && head.runs[1].mask == nullptr;
  if (!is_plain) scores.ScaleAndMask(p, head, first);
  std::array<float, kBlock> sums{};
  // The results are fewer to divide than the weights. But an infinite value needs its true weight,
  // even if that is denormal.
  if (head.finite) {
    scores.template Exponentiate</*kMayFlush=*/true>(is_plain ? head.scale : 1, sums.data());
  } else {
    scores.template Exponentiate</*kMayFlush=*/false>(1, sums.data());
  }
  const bool divides_late = head.finite && keys > p.value_width;
  if (!divides_late) scores.Divide(sums.data(), p.nan_to_zero);
  SumValues(p, head, products, kVectors, results);
  if (divides_late) Scores<kVectors>(results, p.value_width).Divide(sums.data(), p.nan_to_zero);
}

[[maybe_unused]] void RunBlock(const AttentionProblem& p, const AttentionHead& head, int64_t first,
                               float* scratch) {
  const int64_t count = std::min(kBlock, p.queries - first);
  const int64_t vectors = (count + kLanes - 1) / kLanes;
  // The queries, and later the results.
  float* columns = scratch + (p.keys * kBlock);
  for (int64_t lane = 0; lane < count; lane += kLanes)
    LoadQueries(p, head.q + ((first + lane) * p.q.row), count - lane, columns + lane);
  for (float* scores = scratch; const KeyRun& run : head.runs) {
    Multiply({run.k, {run.k_strides.column, run.k_strides.row}, columns, scores, p.key_width},
             run.count, vectors);
    scores += run.count * kBlock;
  }
  constexpr std::array kWeighs = {Weigh<1>, Weigh<2>, Weigh<std::min<int64_t>(3, kTileVectors)>,
                                  Weigh<kTileVectors>};
  kWeighs[vectors - 1](p, head, first, scratch, columns);
  for (int64_t lane = 0; lane < count; lane += kLanes)
    StoreResults(p, columns + lane, count - lane, head.result + ((first + lane) * p.result.row));
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

int64_t AttentionBlock(VectorWidth width) { return NETPARITY_FOR_WIDTH(width, kBlock); }

int64_t AttentionScratchFloats(const AttentionProblem& problem, VectorWidth width) {
  return (problem.keys + std::max(problem.key_width, problem.value_width)) * AttentionBlock(width);
}

void RunAttentionBlock(const AttentionProblem& problem, const AttentionHead& head, int64_t first,
                       float* scratch, VectorWidth width) {
  NETPARITY_FOR_WIDTH(width, RunBlock)(problem, head, first, scratch);
}

}  // namespace netparity::simd
#endif
