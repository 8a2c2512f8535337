// Consecutive steps that may become a join.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/cpu/joins/sketch.h"

namespace netparity::cpu {

class Stretch {
 public:
  // Empty, before step `first`. The arguments are those of Backend::Joins.
  Stretch(std::span<const Step> steps, std::span<const size_t> last_reads, size_t first)
      : steps_(steps), last_reads_(last_reads), first_(first), end_(first) {}

  // The next step that is no view. Null if there is none, or if it cannot be joined.
  const Step* Next() const;
  void TakeNext();

  const std::vector<const Step*>& taken() const { return taken_; }
  bool Writes(size_t buffer) const;
  // Whether no later step reads the last one's result, but for `input` of the next.
  bool FeedsOnly(size_t input) const;
  // What they read from outside, each once, and what they write that is read later.
  std::vector<Slot> Inputs() const;
  std::vector<Slot> Outputs() const;

  // The join's kernel has those inputs and outputs, and is named after the steps' own.
  Join ToJoin(size_t scratch_bytes, std::function<BoundKernel(const Buffers&)> bind) const;
  // Lets its one output take the memory of an input, if that of `reader` could and no other of the
  // steps reads it.
  void AllowOverwrite(const Step& reader, Join& join) const;

 private:
  size_t NextIndex() const;

  std::span<const Step> steps_;
  std::span<const size_t> last_reads_;
  size_t first_;
  size_t end_;
  std::vector<const Step*> taken_;
};

// Where a buffer is among the slots, or their number.
size_t IndexOf(std::span<const Slot> slots, size_t buffer);

// A step's own buffers, from those of a join that has these inputs. The rest are null.
Buffers BuffersOf(const Step& step, std::span<const Slot> inputs, const Buffers& whole);

}  // namespace netparity::cpu
