#include "kernels/simd/halves.h"

#include <algorithm>

#include "kernels/simd/layers/strips.h"
#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/halves.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kStripVectors = kStripColumns / kLanes;
constexpr hn::Rebind<uint16_t, decltype(kTag)> kBitsTag;

template <typename Half>
HWY_INLINE Vector Widened(hn::Vec<decltype(kBitsTag)> bits) {
  return hn::PromoteTo(kTag, hn::BitCast(hn::Rebind<Half, decltype(kTag)>(), bits));
}

template <typename Half>
void Widen(const uint16_t* halves, int64_t count, float* result) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    hn::StoreU(Widened<Half>(hn::LoadU(kBitsTag, halves + i)), kTag, result + i);
  if (i < count)
    hn::StoreN(Widened<Half>(hn::LoadN(kBitsTag, halves + i, count - i)), kTag, result + i,
               count - i);
}

// One row of a strip is one cache line.
template <typename Half>
HWY_INLINE void AddRow(const uint16_t* row, float x, Vectors<kStripVectors>& sums) {
  constexpr int64_t kRowsAhead = 32;
  __builtin_prefetch(row + (kRowsAhead * kStripColumns));
  HWY_UNROLL(8)
  for (int64_t j = 0; j < kStripVectors; ++j)
    sums[j] = hn::MulAdd(Widened<Half>(hn::LoadU(kBitsTag, row + (j * kLanes))), hn::Set(kTag, x),
                         sums[j]);
}

template <typename Half>
void MultiplyRow(const uint16_t* strip, const float* x, int64_t depth, float* sums) {
  // One running sum over the whole depth would lose digits.
  constexpr int64_t kTermsInSum = 256;
  std::fill_n(sums, kStripColumns, 0);
  for (int64_t k = 0; k < depth;) {
    // Two for each column, so that no sum waits for the one before.
    Vectors<kStripVectors> even;
    even.fill(hn::Zero(kTag));
    Vectors<kStripVectors> odd = even;
    const int64_t end = std::min(k + kTermsInSum, depth);
    for (; k + 1 < end; k += 2) {
      AddRow<Half>(strip + (k * kStripColumns), x[k], even);
      AddRow<Half>(strip + ((k + 1) * kStripColumns), x[k + 1], odd);
    }
    for (; k < end; ++k) AddRow<Half>(strip + (k * kStripColumns), x[k], even);
    HWY_UNROLL(8)
    for (int64_t j = 0; j < kStripVectors; ++j) {
      float* sum = sums + (j * kLanes);
      hn::StoreU(hn::Add(hn::Add(even[j], odd[j]), hn::LoadU(kTag, sum)), kTag, sum);
    }
  }
}

template <typename Half>
void WidenIntoPanels(const uint16_t* strip, int64_t depth, float* panels) {
  for (int64_t k = 0; k < depth; ++k, strip += kStripColumns, panels += kPanel) {
    HWY_UNROLL(8)
    for (int64_t column = 0; column < kStripColumns; column += kLanes) {
      hn::Store(Widened<Half>(hn::LoadU(kBitsTag, strip + column)), kTag,
                panels + (column / kPanel * depth * kPanel) + (column % kPanel));
    }
  }
}

template <typename Half>
constexpr HalfKernels kKernels = {Widen<Half>, MultiplyRow<Half>, WidenIntoPanels<Half>};

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {
namespace {

// Other weights fail within the first few, and the loop over a block has no branch.
template <typename Fits>
bool AllFit(const Tensor& floats, const Fits& fits) {
  constexpr size_t kBlock = 1024;
  const Tensor loaded = floats.Loaded();
  const std::span values = loaded.values<float>();
  for (size_t first = 0; first < values.size(); first += kBlock) {
    int misfits = 0;
    for (const float value : values.subspan(first, std::min(kBlock, values.size() - first)))
      misfits |= fits(std::bit_cast<int32_t>(value) & INT32_MAX) ? 0 : 1;
    if (misfits != 0) return false;
  }
  return true;
}

}  // namespace

bool FitsBf16(const Tensor& floats) {
  return AllFit(floats, [](int32_t magnitude) {
    return (magnitude & 0xFFFF) == 0 && magnitude < std::bit_cast<int32_t>(INFINITY);
  });
}

bool FitsF16(const Tensor& floats) {
  return AllFit(floats, [](int32_t magnitude) {
    // A sum with 0.5 has steps of 2^-24, as the type's denormals do.
    const auto value = std::bit_cast<float>(magnitude);
    const float small = std::min(value, 0.5F);
    return ((magnitude & 0x1FFF) | static_cast<int>(magnitude > std::bit_cast<int32_t>(65504.0F)) |
            static_cast<int>((small + 0.5F) - 0.5F != small)) == 0;
  });
}

const HalfKernels& HalfKernelsFor(DType type, VectorWidth width) {
  return type == DType::kBf16 ? NETPARITY_FOR_WIDTH(width, kKernels<hwy::bfloat16_t>)
                              : NETPARITY_FOR_WIDTH(width, kKernels<hwy::float16_t>);
}

}  // namespace netparity::simd
#endif
