// Memory that starts on a cache line. Before 2.38, glibc's own aligned allocations cannot reuse a
// freed block of the same size, so a process that makes and drops tensors grows tenfold.
#pragma once

#include <cstddef>

namespace netparity {

// Throws std::bad_alloc.
void* AllocateAligned(size_t bytes);
void FreeAligned(void* data);

}  // namespace netparity
