#include "runtime/openmp/team.h"

#include <immintrin.h>
#include <pthread.h>

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace netparity {
namespace {

// There are as many teams as there have been regions at once.
class IdleTeams {
 public:
  // The one that worked last, whose workers are likeliest to be awake.
  Team* Take() {
    const std::scoped_lock lock(mutex_);
    if (teams_.empty()) return new Team;
    Team* team = teams_.back();
    teams_.pop_back();
    return team;
  }

  void Give(Team* team) {
    const std::scoped_lock lock(mutex_);
    teams_.push_back(team);
  }

 private:
  std::mutex mutex_;
  std::vector<Team*> teams_;
};

IdleTeams* idle_teams = new IdleTeams;

// A child has none of its parent's workers.
[[maybe_unused]] const int kForgetsAtFork =
    pthread_atfork(nullptr, nullptr, [] { idle_teams = new IdleTeams; });

}  // namespace

void Team::Counter::Raise() {
  ++value;
  value.notify_all();
}

// Waking a thread takes longer than many a kernel, so it first stays awake for as long as a caller
// may need to make its next input.
void Team::Counter::AwaitChange(uint32_t old) const {
  constexpr int kPausesPerYield = 512;
  constexpr auto kAwake = std::chrono::milliseconds(1);
  for (const auto start = std::chrono::steady_clock::now();
       std::chrono::steady_clock::now() - start < kAwake; std::this_thread::yield()) {
    for (int pause = 0; pause < kPausesPerYield; ++pause) {
      if (value.load(std::memory_order_acquire) != old) return;
      _mm_pause();
    }
  }
  value.wait(old);
}

void Team::Run(int size, const void* work, Call call) {
  const auto give = [](Team* team) { idle_teams->Give(team); };
  const std::unique_ptr<Team, decltype(give)> team(idle_teams->Take());
  team->Hire(size - 1);
  team->Lead(size, work, call);
}

void Team::Barrier() {
  const uint32_t passed = barriers_passed_.value;
  const auto size = static_cast<uint32_t>(size_);
  if (++arrivals_.value < size) {
    barriers_passed_.AwaitChange(passed);
    return;
  }
  arrivals_.value = 0;
  barriers_passed_.Raise();
}

void Team::Hire(int workers) {
  while (std::ssize(calls_) < workers) {
    const Counter& calls = calls_.emplace_back();
    try {
      std::thread(&Team::Serve, this, static_cast<int>(calls_.size()), std::cref(calls)).detach();
    } catch (...) {
      calls_.pop_back();
      throw;
    }
  }
}

void Team::Lead(int size, const void* work, Call call) noexcept {
  size_ = size;
  work_ = work;
  call_ = call;
  workers_done_.value = 0;
  const uint32_t regions = regions_done_.value;
  for (int worker = 0; worker + 1 < size; ++worker) calls_[worker].Raise();
  call(work, *this, 0);
  regions_done_.AwaitChange(regions);
}

void Team::Serve(int index, const Counter& calls) noexcept {
  pthread_setname_np(pthread_self(), "netparity");
  for (uint32_t served = 0;; ++served) {
    calls.AwaitChange(served);
    // Once the last is done, the team may belong to another region.
    const auto workers = static_cast<uint32_t>(size_ - 1);
    call_(work_, *this, index);
    if (++workers_done_.value == workers) regions_done_.Raise();
  }
}

}  // namespace netparity
