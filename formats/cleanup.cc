#include "formats/cleanup.h"

#include <mutex>
#include <ranges>
#include <utility>

namespace netparity {
namespace {

struct Pending {
  std::recursive_mutex mutex;
  std::list<std::function<void()>> undos;
};

// Never destroyed, since a stop may come while the process exits.
Pending& ThePending() {
  static auto* const kPending = new Pending();
  return *kPending;
}

}  // namespace

Cleanup::Cleanup(const std::function<void()>& make, std::function<void()> undo) {
  std::list<std::function<void()>> entry = {std::move(undo)};
  entry_ = entry.begin();
  Uninterrupted([&] {
    make();
    ThePending().undos.splice(ThePending().undos.end(), entry);
  });
}

Cleanup::~Cleanup() {
  const std::scoped_lock lock(ThePending().mutex);
  (*entry_)();
  ThePending().undos.erase(entry_);
}

void Uninterrupted(const std::function<void()>& work) {
  const std::scoped_lock lock(ThePending().mutex);
  work();
}

void CleanUpForGood() {
  ThePending().mutex.lock();
  for (const auto& undo : std::views::reverse(ThePending().undos)) undo();
}

}  // namespace netparity
