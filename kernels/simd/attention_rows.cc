#include "kernels/simd/attention_rows.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/attention_rows.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// So many keys and values stay in the first cache while one query after another passes over them.
constexpr int64_t kChunk = 32;

Sight Look(const float* mask, int64_t count) {
  const auto are_hidden = [&](int64_t first) HWY_ATTR {
    return hn::AllTrue(kTag, hn::Le(hn::LoadU(kTag, mask + first), Splat(kHidden)));
  };
  int64_t begin = 0;
  int64_t end = count;
  while (begin + kLanes <= end && are_hidden(begin)) begin += kLanes;
  while (begin < end && mask[begin] <= kHidden) ++begin;
  while (begin + kLanes <= end && are_hidden(end - kLanes)) end -= kLanes;
  while (begin < end && mask[end - 1] <= kHidden) --end;
  auto is_open = hn::MaskFalse(kTag);
  auto is_odd = hn::MaskFalse(kTag);
  for (int64_t i = begin; i < end; i += kLanes) {
    const Vector value = i + kLanes <= end ? hn::LoadU(kTag, mask + i)
                                           : hn::LoadNOr(Splat(kHidden), kTag, mask + i, end - i);
    is_open = hn::Or(is_open, hn::Gt(value, Splat(kOpen)));
    is_odd = hn::Or(is_odd, hn::Not(hn::Lt(value, Splat(INFINITY))));
  }
  return {begin, end, !hn::AllFalse(kTag, is_open), !hn::AllFalse(kTag, is_odd)};
}

// Asks for the next chunk a little at a time, so that memory is read while the sums are made.
class Prefetcher {
 public:
  Prefetcher(const float* chunk, int64_t stride, int64_t queries)
      : next_(reinterpret_cast<const char*>(chunk + (kChunk * stride))),
        end_(next_),
        bytes_for_key_(((stride * int64_t{sizeof(float)}) + queries - 1) / queries) {}

  HWY_INLINE void PassKeys(int64_t count) {
    for (end_ += count * bytes_for_key_; next_ < end_; next_ += 64)
      __builtin_prefetch(next_, /*rw=*/0, /*locality=*/2);
  }

 private:
  const char* next_;
  const char* end_;
  int64_t bytes_for_key_;
};

// Lane i is the product of q with key i. Keys past the count repeat the last.
HWY_INLINE Vector Products(const float* q, int64_t width, const float* k, int64_t stride,
                           int64_t count) {
  std::array<const float*, kLanes> keys;
  Vectors<kLanes> sums;
  HWY_UNROLL(16)
  for (int64_t i = 0; i < kLanes; ++i) {
    keys[i] = k + (std::min(i, count - 1) * stride);
    sums[i] = hn::Zero(kTag);
  }
  const auto add = [&](const auto& load) HWY_ATTR {
    const Vector factor = load(q);
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kLanes; ++i) sums[i] = hn::MulAdd(factor, load(keys[i]), sums[i]);
  };
  int64_t at = 0;
  for (; at + kLanes <= width; at += kLanes)
    add([&](const float* row) HWY_ATTR { return hn::LoadU(kTag, row + at); });
  if (at < width)
    add([&](const float* row) HWY_ATTR { return hn::LoadN(kTag, row + at, width - at); });
  HWY_UNROLL(4)
  for (int64_t left = kLanes / 2; left > 0; left /= 2) {
    HWY_UNROLL(8)
    for (int64_t i = 0; i < left; ++i) {
      sums[i] = hn::Add(hn::ConcatEven(kTag, sums[(2 * i) + 1], sums[2 * i]),
                        hn::ConcatOdd(kTag, sums[(2 * i) + 1], sums[2 * i]));
    }
  }
  return sums[0];
}

// sums = sums * keep + weights * values, for so many vectors of columns. Gives their number.
template <int64_t kVectors>
HWY_INLINE int64_t AddValues(const KeyRun& run, int64_t column, int64_t width, const float* weights,
                             float keep, float* sums) {
  const bool is_whole = kVectors > 1 || column + kLanes <= width;
  const auto load = [&](const float* row, int64_t j) HWY_ATTR {
    return is_whole ? hn::LoadU(kTag, row + column + (j * kLanes))
                    : hn::LoadN(kTag, row + column, width - column);
  };
  Vectors<kVectors> parts;
  parts.fill(hn::Zero(kTag));
  const float* row = run.v;
  for (int64_t key = 0; key < run.count; ++key, row += run.v_strides.row) {
    HWY_UNROLL(8)
    for (int64_t j = 0; j < kVectors; ++j)
      parts[j] = hn::MulAdd(hn::Set(kTag, weights[key]), load(row, j), parts[j]);
  }
  HWY_UNROLL(8)
  for (int64_t j = 0; j < kVectors; ++j) {
    const Vector sum = hn::MulAdd(load(sums, j), hn::Set(kTag, keep), parts[j]);
    if (is_whole) {
      hn::StoreU(sum, kTag, sums + column + (j * kLanes));
    } else {
      hn::StoreN(sum, kTag, sums + column, width - column);
    }
  }
  return kVectors * kLanes;
}

// Gives the largest. Those past the count, up to a whole vector, are minus infinity.
HWY_INLINE float Score(const AttentionProblem& p, const Query& query, const KeyRun& chunk,
                       float scale, Prefetcher& keys, Prefetcher& values, float* scores) {
  Vector largest = Splat(-INFINITY);
  for (int64_t key = 0; key < chunk.count; key += kLanes) {
    keys.PassKeys(kLanes);
    values.PassKeys(kLanes);
    const int64_t count = std::min(kLanes, chunk.count - key);
    const float* k = chunk.k + (key * chunk.k_strides.column);
    Vector score = hn::Mul(Products(query.q, p.key_width, k, chunk.k_strides.column, count),
                           hn::Set(kTag, scale));
    if (chunk.mask != nullptr)
      score = hn::Add(score, hn::LoadN(kTag, chunk.mask + query.mask_offset + key, count));
    score = hn::IfThenElse(hn::FirstN(kTag, count), score, Splat(-INFINITY));
    largest = hn::Max(largest, score);
    hn::Store(score, kTag, scores + key);
  }
  return hn::ReduceMax(kTag, largest);
}

HWY_INLINE float ExpOf(float negative) {
  return hn::GetLane(FlushedExpOfNegative(hn::Set(kTag, negative)));
}

// Turns the scores into weights, and adds the chunk to the partial.
HWY_INLINE void Gather(const AttentionProblem& p, const KeyRun& chunk, float largest, float* scores,
                       float* partial) {
  Vector total = hn::Zero(kTag);
  for (int64_t key = 0; key < chunk.count; key += kLanes) {
    const Vector weight =
        FlushedExpOfNegative(hn::Sub(hn::Load(kTag, scores + key), hn::Set(kTag, largest)));
    total = hn::Add(total, weight);
    hn::Store(weight, kTag, scores + key);
  }
  const float keep = ExpOf(partial[0] - largest);
  partial[0] = largest;
  partial[1] = (partial[1] * keep) + hn::ReduceSum(kTag, total);
  const int64_t width = p.value_width;
  int64_t column = 0;
  while (column + (8 * kLanes) <= width)
    column += AddValues<8>(chunk, column, width, scores, keep, partial + 2);
  while (column + (4 * kLanes) <= width)
    column += AddValues<4>(chunk, column, width, scores, keep, partial + 2);
  while (column < width) column += AddValues<1>(chunk, column, width, scores, keep, partial + 2);
}

void Attend(const AttentionProblem& p, std::span<const Query> queries, const KeyRun& run,
            float scale, float* partials) {
  const int64_t count = std::ssize(queries);
  std::fill_n(partials, count * PartialFloats(p), 0);
  for (int64_t i = 0; i < count; ++i) partials[i * PartialFloats(p)] = -INFINITY;
  for (int64_t first = 0; first < run.count; first += kChunk) {
    const KeyRun chunk = run.Part(first, std::min(first + kChunk, run.count), p.mask);
    Prefetcher keys(chunk.k, chunk.k_strides.column, count);
    Prefetcher values(chunk.v, chunk.v_strides.row, count);
    for (int64_t i = 0; i < count; ++i) {
      HWY_ALIGN std::array<float, kChunk> scores;
      float* partial = partials + (i * PartialFloats(p));
      const float largest =
          std::max(Score(p, queries[i], chunk, scale, keys, values, scores.data()), partial[0]);
      if (largest != -INFINITY) Gather(p, chunk, largest, scores.data(), partial);
    }
  }
}

void Merge(const AttentionProblem& p, const float* partials, int64_t count, int64_t stride,
           float* result) {
  float largest = -INFINITY;
  for (int64_t i = 0; i < count; ++i) largest = std::max(largest, partials[i * stride]);
  double total = 0;
  for (int64_t i = 0; i < count; ++i)
    total += ExpOf(partials[i * stride] - largest) * partials[(i * stride) + 1];
  std::fill_n(result, p.value_width, 0);
  if (p.nan_to_zero && std::isnan(total)) return;
  for (const float* partial = partials; count-- > 0; partial += stride) {
    const Vector share = Splat(ExpOf(partial[0] - largest) / total);
    StoreEach(0, p.value_width, result, [&](int64_t i, const auto& load) HWY_ATTR {
      return hn::MulAdd(load(partial + 2 + i), share, load(result + i));
    });
  }
}

[[maybe_unused]] constexpr AttentionRowKernels kKernels = {Look, Attend, Merge};

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

const AttentionRowKernels& AttentionRowKernelsFor(VectorWidth width) {
  return NETPARITY_FOR_WIDTH(width, kKernels);
}

}  // namespace netparity::simd
#endif
