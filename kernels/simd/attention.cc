#include "kernels/simd/attention.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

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
  for (int64_t key = 0; key < p.keys; ++key) {
    Vector score = hn::Mul(hn::Load(kTag, scores + (key * kBlock)), scale);
    if (head.mask != nullptr)
      score =
          hn::Add(score, mask_rows.Load(head.mask + (first * p.mask.row) + (key * p.mask.column)));
    largest = hn::Max(largest, score);
    hn::Store(score, kTag, scores + (key * kBlock));
  }
  const bool is_finite = head.finite;
  constexpr int64_t kKeysInFloat32 = 16;
  LongSum total;
  for (int64_t start = 0; start < p.keys; start += kKeysInFloat32) {
    Vector part = hn::Zero(kTag);
    for (int64_t key = start, end = std::min(start + kKeysInFloat32, p.keys); key < end; ++key) {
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
  for (int64_t key = 0; key < p.keys; ++key) {
    hn::Store(
        hn::IfThenZeroElse(is_zeroed, hn::Mul(hn::Load(kTag, scores + (key * kBlock)), inverse)),
        kTag, scores + (key * kBlock));
  }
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
  Multiply({head.k, {p.k.column, p.k.row}, columns, scratch, p.key_width}, p.keys, vectors);
  for (int64_t lane = 0; lane < count; lane += kLanes)
    Softmax(p, head, first + lane, scratch + lane);
  // One running sum over many keys would lose digits.
  constexpr int64_t kKeysInSum = 256;
  for (int64_t key = 0; key < std::max<int64_t>(p.keys, 1); key += kKeysInSum) {
    Multiply({head.v + (key * p.v.row),
              {p.v.column, p.v.row},
              scratch + (key * kBlock),
              columns,
              std::min(kKeysInSum, p.keys - key),
              /*adds=*/key > 0},
             p.value_width, vectors);
  }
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
