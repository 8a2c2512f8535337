// Workers that any thread may borrow for one parallel region. They last as long as the process, and
// sleep once they have been idle for a moment.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>

namespace netparity {

class Team {
 public:
  // Calls work(team, index) on `size` threads at once, of which the caller is number 0. If `work`
  // throws, the process ends.
  template <typename Work>
  static void Run(int size, const Work& work) {
    Run(size, &work, [](const void* erased, Team& team, int index) {
      (*static_cast<const Work*>(erased))(team, index);
    });
  }

  // Waits until all the threads of the region have called it.
  void Barrier();

 private:
  using Call = void (*)(const void* work, Team& team, int index);

  // It has a cache line to itself.
  struct alignas(64) Counter {
    std::atomic<uint32_t> value = 0;

    void Raise();
    void AwaitChange(uint32_t old) const;
  };

  static void Run(int size, const void* work, Call call);
  void Hire(int workers);
  void Lead(int size, const void* work, Call call) noexcept;
  [[noreturn]] void Serve(int index, const Counter& calls) noexcept;

  // For each worker, how many regions it has been called to.
  std::deque<Counter> calls_;
  int size_ = 0;
  const void* work_ = nullptr;
  Call call_ = nullptr;

  Counter workers_done_;
  Counter regions_done_;
  Counter arrivals_;
  Counter barriers_passed_;
};

}  // namespace netparity
