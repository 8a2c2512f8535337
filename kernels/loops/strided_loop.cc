#include "kernels/loops/strided_loop.h"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <ranges>

namespace netparity {

void ParallelFor(int64_t count, int64_t cost, absl::FunctionRef<void(int64_t, int64_t)> body) {
  constexpr int64_t kLeastParallelWork = 16384;
  if (count * cost < kLeastParallelWork) {
    body(0, count);
    return;
  }
  std::exception_ptr fault;
#pragma omp parallel default(none) shared(count, body, fault)
  {
    const int64_t threads = omp_get_num_threads();
    const int64_t thread = omp_get_thread_num();
    try {
      body(count * thread / threads, count * (thread + 1) / threads);
    } catch (...) {
#pragma omp critical
      fault = std::current_exception();
    }
  }
  if (fault) std::rethrow_exception(fault);
}

int ThreadLimit() { return omp_get_max_threads(); }

void ParallelForEach(int64_t count, int threads, absl::FunctionRef<void(int64_t, int)> body) {
#pragma omp parallel for num_threads(threads) if (count > 1) schedule(static) default(none) \
    shared(count, body)
  for (int64_t item = 0; item < count; ++item) body(item, omp_get_thread_num());
}

Ints BroadcastStrides(const Shape& shape, const Layout& layout, int64_t rank) {
  Ints strides = layout.Strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), rank - shape.size(), 0);
  return strides;
}

StridedLoop::StridedLoop(const Shape& shape, const Layout& layout, const std::vector<Ints>& strides)
    : element_count_(ElementCount(shape)) {
  for (const int64_t index : layout.order) {
    if (shape[index] == 1) continue;
    Axis axis{.extent = shape[index], .strides = {}};
    for (size_t t = 0; t < strides.size(); ++t) axis.strides.at(t) = strides[t][index];
    const auto continues = [&](int64_t outer, int64_t own) { return outer == own * axis.extent; };
    if (!axes_.empty() && std::ranges::equal(axes_.back().strides, axis.strides, continues)) {
      axis.extent *= axes_.back().extent;
      axes_.pop_back();
    }
    axes_.push_back(axis);
  }
  if (axes_.empty()) axes_.push_back({.extent = 1, .strides = {}});
}

void StridedLoop::ForEachRun(absl::FunctionRef<void(const Offsets&, int64_t)> body) const {
  ParallelFor(element_count_, 1, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      Offsets offsets{};
      int64_t rest = begin;
      for (const Axis& axis : std::views::reverse(axes_)) {
        for (size_t t = 0; t < kMostTensors; ++t)
          offsets[t] += rest % axis.extent * axis.strides[t];
        rest /= axis.extent;
      }
      const int64_t length = std::min(end - begin, inner().extent - (begin % inner().extent));
      body(offsets, length);
      begin += length;
    }
  });
}

}  // namespace netparity
