#include "runtime/session/turns.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

namespace netparity {
namespace {

TEST(TurnsTest, RunsNeverHoldMoreProcessorsThanThereAre) {
  constexpr int kProcessors = 4;
  Turns turns(kProcessors);
  std::atomic<int> held = 0;
  std::atomic<bool> is_over = false;
  {
    std::vector<std::jthread> callers;
    for (const int threads : {1, 2, 2, 3, 4}) {
      callers.emplace_back([&, threads] {
        for (int run = 0; run < 500; ++run) {
          const Turn turn(turns, threads);
          if (held.fetch_add(threads) + threads > kProcessors) is_over = true;
          std::this_thread::yield();
          held -= threads;
        }
      });
    }
  }
  EXPECT_FALSE(is_over);
}

TEST(TurnsTest, ALongRunLetsAShortOneThrough) {
  Turns turns(2);
  std::atomic<int> finished = 0;
  std::jthread other;
  Turn turn(turns, 64);
  other = std::jthread([&] {
    const Turn brief(turns, 1);
    ++finished;
  });
  EXPECT_EQ(finished, 0);
  while (finished == 0) turn.Share();
}

}  // namespace
}  // namespace netparity
