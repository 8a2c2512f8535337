#include "runtime/copy_input.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

namespace netparity {

bool CopyAndScan(const Tensor& value, void* to, int threads) {
  // A part is still in the cache when it is scanned.
  constexpr int64_t kPartElements = 32768;
  const auto* source = static_cast<const std::byte*>(value.data());
  auto* target = static_cast<std::byte*>(to);
  const size_t bytes = value.byte_size();
  const std::less<> before;
  const bool overlaps = before(source, target + bytes) && before(target, source + bytes);
  if (overlaps || value.size() < 2 * kPartElements) {
    std::memmove(target, source, bytes);
    return AllFinite(target, value.dtype(), value.size());
  }
  bool finite = true;
#pragma omp parallel for num_threads(threads) schedule(static) default(none) \
    shared(value, source, target) firstprivate(kPartElements) reduction(&& : finite)
  for (int64_t first = 0; first < value.size(); first += kPartElements) {
    const int64_t count = std::min(kPartElements, value.size() - first);
    const size_t size = ByteSize(value.dtype());
    std::memcpy(target + (first * size), source + (first * size), count * size);
    finite = AllFinite(target + (first * size), value.dtype(), count) && finite;
  }
  return finite;
}

}  // namespace netparity
