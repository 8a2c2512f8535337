#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "graph/tensor.h"

namespace netparity {

// Buffers start on cache lines.
constexpr size_t AlignedSize(size_t bytes) { return (bytes + 63) / 64 * 64; }

// Uninitialised memory for buffers and packed weights. Large blocks ask for huge pages, without
// which a kernel that streams its weights waits for the page tables.
Tensor AllocateBuffer(TensorType type);

// Zeros, of which only the pages that are written take memory.
std::shared_ptr<std::byte> ReserveZeros(size_t bytes);

inline Tensor AllocateBytes(size_t bytes) {
  return AllocateBuffer({DType::kBool, {static_cast<int64_t>(bytes)}});
}

}  // namespace netparity
