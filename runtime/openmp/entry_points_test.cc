#include "runtime/openmp/entry_points.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

namespace netparity {
namespace {

void Parallel(int threads, std::function<void()> work) {
  GOMP_parallel([](void* data) { (*static_cast<std::function<void()>*>(data))(); }, &work, threads,
                0);
}

// Each thread reads what all the others wrote before a barrier.
bool PassesBarriers(int threads) {
  std::vector<int> rounds(threads, -1);
  std::atomic<int> right = 0;
  Parallel(threads, [&] {
    for (int round = 0; round < 3; ++round) {
      rounds.at(omp_get_thread_num()) = round;
      GOMP_barrier();
      if (std::ranges::count(rounds, round) == omp_get_num_threads()) ++right;
      GOMP_barrier();
    }
  });
  return right == 3 * threads;
}

TEST(EntryPointsTest, RegionsOfChangingSizesFromSeveralCallersKeepTheirBarriers) {
  std::vector<std::jthread> callers(3);
  for (std::jthread& caller : callers) {
    caller = std::jthread([] {
      for (int region = 0; region < 300; ++region) ASSERT_TRUE(PassesBarriers(1 + (region % 5)));
    });
  }
}

TEST(EntryPointsTest, ARegionWithinAnotherHasOneThread) {
  omp_set_num_threads(3);
  int inner = 0;
  Parallel(0, [&] {
    const int index = omp_get_thread_num();
    Parallel(4, [&] {
      GOMP_barrier();
      GOMP_critical_start();
      inner += omp_get_num_threads() + omp_get_thread_num();
      GOMP_critical_end();
    });
    EXPECT_EQ(omp_get_thread_num(), index);
    EXPECT_EQ(omp_in_parallel(), 1);
  });
  EXPECT_EQ(inner, 3);
  EXPECT_EQ(omp_in_parallel(), 0);
}

TEST(EntryPointsTest, CallersWhoTakeTurnsShareTheirWorkers) {
  std::set<std::thread::id> workers;
  for (int caller = 0; caller < 8; ++caller) {
    std::jthread([&] {
      Parallel(2, [&] {
        if (omp_get_thread_num() == 1) workers.insert(std::this_thread::get_id());
      });
    }).join();
  }
  EXPECT_EQ(workers.size(), 1);
}

TEST(EntryPointsTest, AChildStartsWorkersOfItsOwn) {
  ASSERT_TRUE(PassesBarriers(3));
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(PassesBarriers(3) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace netparity
