// Our own kernels follow oneDNN's instruction set, so that one limit holds for both.
#pragma once

#include <string>
#include <string_view>

#include "kernels/onednn/instruction_set.h"
#include "kernels/simd/vector_width.h"

namespace netparity::cpu {

inline simd::VectorWidth SimdWidth() {
  if (onednn::HasInstructionSet("avx512")) return simd::VectorWidth::kAvx512;
  return onednn::HasInstructionSet("avx2") ? simd::VectorWidth::kAvx2 : simd::VectorWidth::kSse2;
}

// "winograd:avx512"
inline std::string SimdKernelName(std::string_view kernel) {
  const simd::VectorWidth width = SimdWidth();
  if (width == simd::VectorWidth::kAvx512) return std::string(kernel) + ":avx512";
  return std::string(kernel) + (width == simd::VectorWidth::kAvx2 ? ":avx2" : ":sse2");
}

}  // namespace netparity::cpu
