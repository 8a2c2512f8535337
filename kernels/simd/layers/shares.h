#pragma once

#include <omp.h>

#include <atomic>
#include <cstdint>
#include <span>

namespace netparity::simd {

// How many items of a thread's share have been taken. It has a cache line to itself.
struct alignas(64) TakenCount {
  std::atomic<int64_t> count;
};

// For each thread of a team: does its own share, whose data its cache is likely to hold, and then
// helps the others, since cores are seldom equally fast. The counts must start at 0.
template <typename Size, typename Run>
void TakeShares(std::span<TakenCount> taken, const Size& size_of_share, const Run& run) {
  const int thread = omp_get_thread_num();
  for (size_t i = 0; i < taken.size(); ++i) {
    const size_t owner = (thread + i) % taken.size();
    const int64_t size = size_of_share(owner);
    for (int64_t item = taken[owner].count++; item < size; item = taken[owner].count++)
      run(owner, item);
  }
}

// For each thread of a team: takes runs of the items, which get shorter as fewer are left. The
// count must start at 0.
template <typename Run>
void TakeRuns(TakenCount& taken, int64_t items, const Run& run) {
  const int64_t threads = omp_get_num_threads();
  for (int64_t first = taken.count; first < items;) {
    const int64_t end = first + ((items - first + threads - 1) / threads);
    if (!taken.count.compare_exchange_weak(first, end)) continue;
    while (first < end) run(first++);
  }
}

}  // namespace netparity::simd
