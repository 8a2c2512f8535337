#pragma once

#include <cstdint>

namespace netparity::simd {

enum class VectorWidth : std::uint8_t { kSse2, kAvx2, kAvx512 };

}  // namespace netparity::simd
