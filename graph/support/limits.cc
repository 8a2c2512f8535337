#include "graph/support/limits.h"

#include <atomic>
#include <cstdint>
#include <string_view>

#include "graph/error.h"

namespace netparity {

namespace {

std::atomic<double> memory_limit = kDefaultMemoryLimit;
std::atomic<int64_t> held_bytes = 0;

}  // namespace

void RequireOperatorCount(size_t count) {
  if (count > kMostOperators)
    FailUnsupported("it has over {} operators, which is the limit", kMostOperators);
}

void SetMemoryLimit(double bytes) {
  Require(bytes > 0, "the memory limit must be positive, got {}", bytes);
  memory_limit = bytes;
}

void RequireRoom(double bytes, std::string_view what) {
  const double total = bytes + static_cast<double>(held_bytes.load(std::memory_order_relaxed));
  if (total <= memory_limit) return;
  FailUnsupported(
      "{} would bring the memory to {:.3g} GB, past the limit of {:.3g} GB; raise that with "
      "--max-memory",
      what, total / 1e9, memory_limit / 1e9);
}

void CountMemory(int64_t bytes) { held_bytes.fetch_add(bytes, std::memory_order_relaxed); }

}  // namespace netparity
