#include "runtime/memory_plan.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "kernels/backend.h"

namespace netparity {
namespace {

// Best fit, with neighbouring free blocks merged.
class Allocator {
 public:
  size_t top() const { return top_; }

  size_t Allocate(size_t size) {
    if (size == 0) return 0;
    const auto fit = by_size_.lower_bound({size, 0});
    if (fit != by_size_.end()) {
      const auto [room, offset] = *fit;
      Take(offset);
      if (room > size) Put(offset + size, room - size);
      return offset;
    }
    const size_t offset = TakeBlockEndingAt(top_);
    top_ = offset + size;
    return offset;
  }

  void Free(size_t offset, size_t size) {
    if (size == 0) return;
    size_t end = offset + size;
    if (by_offset_.contains(end)) end += Take(end);
    const size_t begin = TakeBlockEndingAt(offset);
    Put(begin, end - begin);
  }

 private:
  void Put(size_t offset, size_t size) {
    by_offset_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  // Gives its size.
  size_t Take(size_t offset) {
    const size_t size = by_offset_.extract(offset).mapped();
    by_size_.erase({size, offset});
    return size;
  }

  // Gives its start, or `end` if there is no such free block.
  size_t TakeBlockEndingAt(size_t end) {
    const auto after = by_offset_.lower_bound(end);
    if (after == by_offset_.begin()) return end;
    const auto [offset, size] = *std::prev(after);
    return offset + size == end ? end - Take(offset) : end;
  }

  std::map<size_t, size_t> by_offset_;
  std::set<std::pair<size_t, size_t>> by_size_;
  size_t top_ = 0;
};

// Buffers are allocated in blocks. A block is one buffer, its host, with those that live inside it.
class Planner {
 public:
  explicit Planner(const MemoryNeeds& needs)
      : needs_(&needs),
        hosts_(needs.sizes.size()),
        inner_offsets_(hosts_.size()),
        has_guests_(hosts_.size()),
        reads_left_(hosts_.size()),
        starts_(hosts_.size()) {
    std::iota(hosts_.begin(), hosts_.end(), 0);
    std::vector<bool> written(hosts_.size());
    for (const MemoryNeeds::Step& step : needs.steps) {
      for (const auto& [buffer, offset] : step.may_embed) Embed(buffer, step.writes.at(0), offset);
      for (const size_t buffer : step.writes) written[buffer] = true;
    }
    for (const MemoryNeeds::Step& step : needs.steps) {
      for (const size_t buffer : step.reads) ++reads_left_[hosts_[buffer]];
    }
    for (const size_t buffer : needs.results) ++reads_left_[hosts_[buffer]];
    for (size_t buffer = 0; buffer < hosts_.size(); ++buffer) {
      if (!written[buffer]) Allocate(buffer);
    }
  }

  MemoryPlan Run() && {
    for (const MemoryNeeds::Step& step : needs_->steps) Place(step);
    MemoryPlan plan = {.arena_bytes = allocator_.top()};
    for (size_t buffer = 0; buffer < hosts_.size(); ++buffer)
      plan.offsets.push_back(starts_[hosts_[buffer]].value() + inner_offsets_[buffer]);
    return plan;
  }

 private:
  bool IsAlone(size_t buffer) const { return hosts_[buffer] == buffer && !has_guests_[buffer]; }

  void Embed(size_t buffer, size_t host, size_t offset) {
    if (!IsAlone(buffer) || offset != AlignedSize(offset)) return;
    hosts_[buffer] = host;
    inner_offsets_[buffer] = offset;
    has_guests_[host] = true;
  }

  size_t BlockSize(size_t host) const { return AlignedSize(needs_->sizes[host]); }

  void Allocate(size_t buffer) {
    const size_t host = hosts_[buffer];
    if (!starts_[host]) starts_[host] = allocator_.Allocate(BlockSize(host));
  }

  bool MayOverwrite(const MemoryNeeds::Step& step) const {
    if (!step.may_overwrite) return false;
    const size_t old = *step.may_overwrite;
    // Reads count views, this step's other inputs and results too, so one left is this very one.
    const bool is_dead_after = reads_left_[hosts_[old]] == 1;
    return is_dead_after && hosts_[old] == old && IsAlone(step.writes.at(0));
  }

  void Place(const MemoryNeeds::Step& step) {
    const bool overwrites = MayOverwrite(step);
    if (overwrites) starts_[step.writes[0]] = starts_[step.may_overwrite.value()];
    // The step itself keeps what it writes alive, until all its reads are counted off.
    for (const size_t buffer : step.writes) {
      Allocate(buffer);
      ++reads_left_[hosts_[buffer]];
    }
    for (const size_t buffer : step.reads) {
      if (!overwrites || buffer != step.may_overwrite) Release(buffer);
    }
    for (const size_t buffer : step.writes) Release(buffer);
  }

  void Release(size_t buffer) {
    const size_t host = hosts_[buffer];
    if (--reads_left_[host] == 0) allocator_.Free(starts_[host].value(), BlockSize(host));
  }

  const MemoryNeeds* needs_;
  // For each buffer.
  std::vector<size_t> hosts_;
  std::vector<size_t> inner_offsets_;
  // For each host.
  std::vector<bool> has_guests_;
  std::vector<size_t> reads_left_;
  std::vector<std::optional<size_t>> starts_;
  Allocator allocator_;
};

}  // namespace

MemoryPlan PlanMemory(const MemoryNeeds& needs) { return Planner(needs).Run(); }

}  // namespace netparity
