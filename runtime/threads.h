// oneDNN splits its work among the threads that it expects, and leaves the shares of absent ones
// undone. So kernels are prepared, bound and run on one number of threads that is sure to come.

#pragma once

#include <functional>
#include <optional>

namespace netparity {

// How many threads can run at once: one for each logical processor that the process may use, and no
// more than its container's quota.
int ProcessorCount();

// OMP_NUM_THREADS, or else as many of those as have a physical core to themselves.
int DefaultThreadCount();

// `wanted`, by default the calling thread's OpenMP setting, or fewer if OpenMP would not grant so
// many, as under OMP_THREAD_LIMIT.
int GrantedThreadCount(std::optional<int> wanted = std::nullopt);

// Calls `work` so that each of its parallel regions gets just `count` threads, a number that
// GrantedThreadCount() gave. The caller's own OpenMP settings are left as they were.
void OnThreads(int count, const std::function<void()>& work);

// For such work, after code that may have changed the count. LibTorch does, at its first call on a
// thread.
void RestoreThreads(int count);

}  // namespace netparity
