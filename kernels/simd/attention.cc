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

// Turns one vector of queries' products into weights, in place.
void Softmax(const AttentionProblem& p, const AttentionHead& head, int64_t first, float* scores) {
  const Rows mask_rows(p.mask.row, p.queries - first);
  const Vector scale = hn::Set(kTag, head.scale);
  Vector largest = Splat(-INFINITY);
  int64_t keys = 0;
  for (const KeyRun& run : head.runs) {
    const float* mask = run.mask == nullptr ? nullptr : run.mask + (first * p.mask.row);
    for (int64_t key = 0; key < run.count; ++key, ++keys) {
      Vector score = hn::Mul(hn::Load(kTag, scores + (keys * kBlock)), scale);
      if (mask != nullptr) score = hn::Add(score, mask_rows.Load(mask + (key * p.mask.column)));
      largest = hn::Max(largest, score);
      hn::Store(score, kTag, scores + (keys * kBlock));
    }
  }
  const bool is_finite = head.finite;
  constexpr int64_t kKeysInFloat32 = 16;
  LongSum total;
  for (int64_t start = 0; start < keys; start += kKeysInFloat32) {
    Vector part = hn::Zero(kTag);
    for (int64_t key = start, end = std::min(start + kKeysInFloat32, keys); key < end; ++key) {
      const Vector gap = hn::Sub(hn::Load(kTag, scores + (key * kBlock)), largest);
      // A denormal weight matters only to an infinite value.
      const Vector weight = is_finite ? FlushedExpOfNegative(gap) : ExpOfNegative(gap);
      part = hn::Add(part, weight);
      hn::Store(weight, kTag, scores + (key * kBlock));
    }
    total.Add(part);
  }
  const Vector sum = total.Rounded();
  const Vector inverse = hn::Div(Splat(1), sum);
  const auto is_zeroed = p.nan_to_zero ? hn::IsNaN(sum) : hn::MaskFalse(kTag);
  for (int64_t key = 0; key < keys; ++key) {
    hn::Store(
        hn::IfThenZeroElse(is_zeroed, hn::Mul(hn::Load(kTag, scores + (key * kBlock)), inverse)),
        kTag, scores + (key * kBlock));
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

[[maybe_unused]] void RunBlock(const AttentionProblem& p, const AttentionHead& head, int64_t first,
                               float* scratch) {
  const int64_t count = std::min(kBlock, p.queries - first);
  const int64_t vectors = (count + kLanes - 1) / kLanes;
  // The queries, and later the results.
  float* columns = scratch + (p.keys * kBlock);
  for (int64_t lane = 0; lane < count; lane += kLanes) {
    const Rows rows(p.q.row, count - lane);
    const float* q = head.q + ((first + lane) * p.q.row);
    for (int64_t i = 0; i < p.key_width; ++i)
      hn::Store(rows.Load(q + (i * p.q.column)), kTag, columns + (i * kBlock) + lane);
  }
  for (float* scores = scratch; const KeyRun& run : head.runs) {
    Multiply({run.k, {run.k_strides.column, run.k_strides.row}, columns, scores, p.key_width},
             run.count, vectors);
    scores += run.count * kBlock;
  }
  for (int64_t lane = 0; lane < count; lane += kLanes)
    Softmax(p, head, first + lane, scratch + lane);
  SumValues(p, head, scratch, vectors, columns);
  for (int64_t query = 0; query < count; ++query) {
    float* result = head.result + ((first + query) * p.result.row);
    for (int64_t i = 0; i < p.value_width; ++i)
      result[i * p.result.column] = columns[(i * kBlock) + query];
  }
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
