#include "runtime/session/turns.h"

#include <algorithm>

namespace netparity {

void Turns::Take(int count) {
  std::unique_lock lock(mutex_);
  const uint64_t ticket = next_ticket_++;
  changed_.wait(lock, [&] { return ticket == first_waiting_ && count <= free_; });
  ++first_waiting_;
  free_ -= count;
  if (free_ > 0) changed_.notify_all();
}

void Turns::Give(int count) {
  const std::scoped_lock lock(mutex_);
  free_ += count;
  changed_.notify_all();
}

bool Turns::HasQueue() {
  const std::scoped_lock lock(mutex_);
  return first_waiting_ != next_ticket_;
}

Turn::Turn(Turns& turns, int threads)
    : turns_(&turns), count_(std::min(threads, turns.processors_)) {
  turns_->Take(count_);
  start_ = std::chrono::steady_clock::now();
}

bool Turn::Share() {
  // Long enough that refilling the caches costs little.
  constexpr auto kSlice = std::chrono::milliseconds(20);
  if (std::chrono::steady_clock::now() - start_ < kSlice) return false;
  if (turns_->HasQueue()) {
    turns_->Give(count_);
    turns_->Take(count_);
  }
  start_ = std::chrono::steady_clock::now();
  return true;
}

}  // namespace netparity
