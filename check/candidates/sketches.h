// Finds the values of a graph that may equal a tensor, without holding any of them.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace netparity {

// A few randomly weighted means. Tensors that differ by at most d have sketches that do too.
struct Sketch {
  explicit Sketch(const Tensor& tensor);

  double DistanceTo(const Sketch& other) const;

  // The last is of where the masks, infinities and NaN lie.
  std::array<double, 9> means = {};
};

class SketchIndex {
 public:
  struct Entry {
    Value value;
    Sketch sketch;
  };

  // In the graph's order.
  void Add(const Entry& entry);
  const std::vector<Entry>& entries() const { return entries_; }

  // The positions of a few entries within `bound`, the likeliest first. Values may repeat thousands
  // of times, so it looks only at the closest means, and around the position that is `expected`.
  std::vector<size_t> Near(const TensorType& type, const Sketch& sketch, double bound,
                           size_t expected) const;

 private:
  std::vector<Entry> entries_;
  // For each type, the positions by the average of their means.
  std::map<std::string, std::multimap<double, size_t>> by_mean_;
};

}  // namespace netparity
