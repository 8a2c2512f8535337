#include "runtime/threads.h"

#include <omp.h>

#include <functional>
#include <future>

#include "kernels/libtorch/evaluate_op.h"

namespace netparity {

namespace {

// These settings belong to the calling thread.
class ScopedTeam {
 public:
  explicit ScopedTeam(int count) {
    omp_set_num_threads(count);
    omp_set_dynamic(0);
  }
  ~ScopedTeam() {
    omp_set_num_threads(count_before_);
    omp_set_dynamic(was_dynamic_);
  }
  ScopedTeam(const ScopedTeam&) = delete;
  ScopedTeam& operator=(const ScopedTeam&) = delete;

 private:
  // Asked of LibTorch, whose first call on a thread would otherwise overwrite our count later.
  int count_before_ = ThreadCount();
  int was_dynamic_ = omp_get_dynamic();
};

}  // namespace

int GrantedThreadCount() {
  int granted = 1;
  OnThreads(ThreadCount(), [&] {
#pragma omp parallel
    if (omp_get_thread_num() == 0) granted = omp_get_num_threads();
  });
  return granted;
}

void OnThreads(int count, const std::function<void()>& work) {
  const auto run = [&] {
    const ScopedTeam team(count);
    work();
  };
  // A region within the caller's own would get one thread. A new thread starts outside all regions.
  if (count > 1 && omp_in_parallel() != 0) {
    std::async(std::launch::async, run).get();
  } else {
    run();
  }
}

}  // namespace netparity
