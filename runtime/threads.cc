#include "runtime/threads.h"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <future>
#include <set>
#include <string>
#include <vector>

#include "runtime/quota.h"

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
  int count_before_ = omp_get_max_threads();
  int was_dynamic_ = omp_get_dynamic();
};

std::vector<int> AllowedProcessors() {
  cpu_set_t allowed;
  // It fails where the machine has more processors than a set holds.
  const bool is_known = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
  std::vector<int> processors;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!is_known || CPU_ISSET(cpu, &allowed)) processors.push_back(cpu);
  }
  return processors;
}

}  // namespace

int ProcessorCount() {
  return std::min(static_cast<int>(AllowedProcessors().size()), ProcessorQuota().value_or(INT_MAX));
}

int DefaultThreadCount() {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
  // The threads of one core have the same list.
  std::set<std::string> cores;
  for (const int cpu : AllowedProcessors()) {
    std::string siblings = std::to_string(cpu);
    std::ifstream("/sys/devices/system/cpu/cpu" + siblings + "/topology/thread_siblings_list") >>
        siblings;
    cores.insert(siblings);
  }
  return std::min(static_cast<int>(cores.size()), ProcessorCount());
}

int GrantedThreadCount(std::optional<int> wanted) {
  int granted = 1;
  OnThreads(wanted.value_or(omp_get_max_threads()), [&] {
#pragma omp parallel
    if (omp_get_thread_num() == 0) granted = omp_get_num_threads();
  });
  return granted;
}

void RestoreThreads(int count) { omp_set_num_threads(count); }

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
