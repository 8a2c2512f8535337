// What a process must not leave behind: temporary files, and commands that it started.
#pragma once

#include <functional>
#include <list>

namespace netparity {

// Calls `make` now and `undo` when it is destroyed, or when the process is stopped before that.
class Cleanup {
 public:
  Cleanup(const std::function<void()>& make, std::function<void()> undo);
  ~Cleanup();
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;

 private:
  std::list<std::function<void()>>::iterator entry_;
};

// A stop waits for `work`.
void Uninterrupted(const std::function<void()>& work);

// For whoever ends the process: undoes everything, newest first. Other threads then wait for ever
// rather than make or undo anything.
void CleanUpForGood();

}  // namespace netparity
