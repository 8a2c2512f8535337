// oneDNN splits its work among the threads that it expects, and leaves the shares of absent ones
// undone. So kernels are prepared, bound and run on one number of threads that is sure to come.

#pragma once

#include <functional>

namespace netparity {

// ThreadCount(), or fewer if OpenMP would not grant so many, as under OMP_THREAD_LIMIT.
int GrantedThreadCount();

// Calls `work` so that each of its parallel regions gets just `count` threads, a number that
// GrantedThreadCount() gave. The caller's own OpenMP settings are left as they were.
void OnThreads(int count, const std::function<void()>& work);

}  // namespace netparity
