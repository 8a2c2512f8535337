#include "kernels/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

#include "graph/support/limits.h"

namespace netparity {

Tensor AllocateBuffer(TensorType type) {
  constexpr size_t kHugePage = 2 << 20;
  if (type.byte_size() < kHugePage / 2) return Tensor(std::move(type));
  const auto counted = static_cast<int64_t>(type.byte_size());
  RequireRoom(static_cast<double>(counted), "a buffer");
  // Memory from the heap may have been touched already, and would keep its small pages.
  const size_t bytes = (type.byte_size() + (kHugePage / 2)) / kHugePage * kHugePage;
  const size_t mapped = std::max(bytes, type.byte_size()) + kHugePage;
  void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  void* aligned = start;
  size_t room = mapped;
  std::align(kHugePage, bytes, aligned, room);
  madvise(aligned, bytes, MADV_HUGEPAGE);  // A system that refuses is only slower.
  CountMemory(counted);
  return {std::move(type), std::shared_ptr<void>(aligned, [=](void* /*data*/) {
            munmap(start, mapped);
            CountMemory(-counted);
          })};
}

std::shared_ptr<std::byte> ReserveZeros(size_t bytes) {
  // The system maps no empty range.
  const size_t mapped = bytes + 1;
  void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  // One row would otherwise take a huge page.
  madvise(start, mapped, MADV_NOHUGEPAGE);
  return {static_cast<std::byte*>(start), [mapped](std::byte* data) { munmap(data, mapped); }};
}

}  // namespace netparity
