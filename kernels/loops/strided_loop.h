// A parallel loop over the elements of a few tensors that have one shape but their own strides.
#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <vector>

#include "kernels/layout.h"

namespace netparity {

// Calls body(begin, end) on parts of [0, count), in parallel if `count * cost` elements of work
// repay waking the threads. If the body throws, one of its exceptions comes out.
void ParallelFor(int64_t count, int64_t cost, absl::FunctionRef<void(int64_t, int64_t)> body);

// The threads that a kernel prepared now will run on.
int ThreadLimit();
// Of those, as many as a pass over so many elements repays waking.
inline int ThreadsFor(int64_t elements) { return elements < 32768 ? 1 : ThreadLimit(); }
// Calls body(item, thread) for each item, on at most `threads` threads that each take a run of
// them.
void ParallelForEach(int64_t count, int threads, absl::FunctionRef<void(int64_t, int)> body);

// The strides with which a tensor is read as if broadcast to `rank` dimensions.
Ints BroadcastStrides(const Shape& shape, const Layout& layout, int64_t rank);

class StridedLoop {
 public:
  static constexpr size_t kMostTensors = 4;
  // In elements, one for each tensor.
  using Offsets = std::array<int64_t, kMostTensors>;
  struct Axis {
    int64_t extent;
    Offsets strides;
  };

  // Visits the elements in the order of `layout`.
  StridedLoop(const Shape& shape, const Layout& layout, const std::vector<Ints>& strides);

  // Outermost first, never empty, with neighbours merged where every tensor allows it.
  const std::vector<Axis>& axes() const { return axes_; }
  const Axis& inner() const { return axes_.back(); }

  // Calls body(offsets, length) for runs along the inner axis.
  void ForEachRun(absl::FunctionRef<void(const Offsets&, int64_t)> body) const;

  template <typename Body>
  void ForEachElement(const Body& body) const {
    const Offsets strides = inner().strides;
    ForEachRun([&](Offsets offsets, int64_t length) {
      for (int64_t i = 0; i < length; ++i) {
        body(offsets);
        for (size_t t = 0; t < kMostTensors; ++t) offsets[t] += strides[t];
      }
    });
  }

 private:
  std::vector<Axis> axes_;
  int64_t element_count_;
};

}  // namespace netparity
