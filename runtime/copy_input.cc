#include "runtime/copy_input.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

namespace netparity {

namespace {

// A part is still in the cache when it is scanned.
constexpr int64_t kPartElements = 32768;

// Calls it with the offset in bytes and the count of elements of each part.
template <typename Test>
bool HoldsForAllParts(const Tensor& value, int threads, const Test& test) {
  bool holds = true;
#pragma omp parallel for num_threads(threads) schedule(static) default(none) shared(value, test) \
    reduction(&& : holds)
  for (int64_t first = 0; first < value.size(); first += kPartElements) {
    const int64_t count = std::min(int64_t{kPartElements}, value.size() - first);
    holds = test(first * ByteSize(value.dtype()), count) && holds;
  }
  return holds;
}

}  // namespace

bool CopyAndScan(const Tensor& value, void* to, int threads) {
  const auto* source = static_cast<const std::byte*>(value.data());
  auto* target = static_cast<std::byte*>(to);
  const size_t bytes = value.byte_size();
  const std::less<> before;
  const bool overlaps = before(source, target + bytes) && before(target, source + bytes);
  if (overlaps || value.size() < 2 * kPartElements) {
    std::memmove(target, source, bytes);
    return AllFinite(target, value.dtype(), value.size());
  }
  return HoldsForAllParts(value, threads, [&](size_t offset, int64_t count) {
    std::memcpy(target + offset, source + offset, count * ByteSize(value.dtype()));
    return AllFinite(target + offset, value.dtype(), count);
  });
}

bool Scan(const Tensor& value, int threads) {
  if (!IsFloat(value.dtype()) || value.size() < 2 * kPartElements) return AllFinite(value);
  const auto* source = static_cast<const std::byte*>(value.data());
  return HoldsForAllParts(value, threads, [&](size_t offset, int64_t count) {
    return AllFinite(source + offset, value.dtype(), count);
  });
}

}  // namespace netparity
