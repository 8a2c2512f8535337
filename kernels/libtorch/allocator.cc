#include "kernels/libtorch/allocator.h"

#include <c10/core/CPUAllocator.h>

#include "graph/support/aligned.h"

namespace netparity {
namespace {

class Allocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* data = bytes == 0 ? nullptr : AllocateAligned(bytes);
    return {data, data, FreeAligned, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return FreeAligned; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

}  // namespace

void ReplaceLibTorchAllocator() {
  static Allocator allocator;
  c10::SetCPUAllocator(&allocator, /*priority=*/1);
}

}  // namespace netparity
