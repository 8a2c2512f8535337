#include "runtime/memory_plan.h"

#include <algorithm>
#include <map>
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

// The buffer that the step overwrites, if that is safe.
std::optional<size_t> Overwritten(const MemoryNeeds& needs, const MemoryNeeds::Step& step,
                                  const std::vector<size_t>& reads_left) {
  if (!step.may_overwrite) return std::nullopt;
  const size_t buffer = *step.may_overwrite;
  // Reads count views, this step's other inputs and results too, so one left is this very one.
  const bool is_dead_after = reads_left[buffer] == 1;
  const bool fits = needs.sizes[buffer] == needs.sizes[step.writes.at(0)];
  return is_dead_after && fits ? step.may_overwrite : std::nullopt;
}

}  // namespace

MemoryPlan PlanMemory(const MemoryNeeds& needs) {
  const size_t count = needs.sizes.size();
  std::vector<size_t> reads_left(count);
  std::vector<bool> written(count);
  for (const MemoryNeeds::Step& step : needs.steps) {
    for (const size_t buffer : step.reads) ++reads_left[buffer];
    for (const size_t buffer : step.writes) written[buffer] = true;
  }
  for (const size_t buffer : needs.results) ++reads_left[buffer];

  Allocator allocator;
  std::vector<size_t> offsets(count);
  const auto size = [&](size_t buffer) { return AlignedSize(needs.sizes[buffer]); };
  const auto free_if_dead = [&](size_t buffer) {
    if (reads_left[buffer] == 0) allocator.Free(offsets[buffer], size(buffer));
  };
  for (size_t buffer = 0; buffer < count; ++buffer) {
    if (!written[buffer]) offsets[buffer] = allocator.Allocate(size(buffer));
  }
  for (const MemoryNeeds::Step& step : needs.steps) {
    const std::optional<size_t> overwritten = Overwritten(needs, step, reads_left);
    for (const size_t buffer : step.writes) {
      const bool in_place = overwritten && buffer == step.writes[0];
      offsets[buffer] = in_place ? offsets[*overwritten] : allocator.Allocate(size(buffer));
    }
    for (const size_t buffer : step.reads) {
      --reads_left[buffer];
      if (buffer != overwritten) free_if_dead(buffer);
    }
    for (const size_t buffer : step.writes) free_if_dead(buffer);
  }
  return {std::move(offsets), allocator.top()};
}

}  // namespace netparity
