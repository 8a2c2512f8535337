#include "graph/support/aligned.h"

#include <cstdint>
#include <new>

namespace netparity {

// The byte before the data says how far into the block that starts.
void* AllocateAligned(size_t bytes) {
  constexpr size_t kAlignment = 64;
  auto* block = static_cast<uint8_t*>(::operator new(bytes + kAlignment));
  const size_t offset = kAlignment - (reinterpret_cast<uintptr_t>(block) % kAlignment);
  block[offset - 1] = static_cast<uint8_t>(offset);
  return block + offset;
}

void FreeAligned(void* data) {
  auto* start = static_cast<uint8_t*>(data);
  if (start != nullptr) ::operator delete(start - start[-1]);
}

}  // namespace netparity
