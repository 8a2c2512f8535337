// Keeps the runs that overlap in time from using more threads than there are processors. The
// threads of a kernel wait for each other, so one that has lost its processor holds up all the
// rest.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace netparity {

// Runs get their turns in the order in which they ask.
class Turns {
 public:
  explicit Turns(int processors) : processors_(processors), free_(processors) {}

 private:
  friend class Turn;

  void Take(int count);
  void Give(int count);
  bool HasQueue();

  int processors_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int free_;
  uint64_t next_ticket_ = 0;
  uint64_t first_waiting_ = 0;
};

// Waits for so many processors, or for all if there are fewer, and holds them while it lives.
class Turn {
 public:
  Turn(Turns& turns, int threads);
  ~Turn() { turns_->Give(count_); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  // For between the steps of a run. Once it has had a slice of time, it lets those who wait go
  // first, so that a short run need not wait for the end of a long one. Gives whether the slice was
  // over.
  bool Share();

 private:
  Turns* turns_;
  int count_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace netparity
