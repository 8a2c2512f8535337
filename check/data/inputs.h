// Seeded test data for a graph's inputs.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "graph/graph.h"

namespace netparity {

inline constexpr uint64_t kDefaultSeed = 1701;

// Both ends are included for integers.
struct ValueRange {
  double low;
  double high;
};

struct InputOptions {
  // Used as they are.
  NamedTensors given;
  // By default indices cover what they index, other floats [-2, 2], and other integers 0 and 1.
  std::map<std::string, ValueRange, std::less<>> ranges;
  uint64_t seed = kDefaultSeed;
  // If set, it is asked first for each input that is not given.
  std::function<std::optional<Tensor>(Value input, uint64_t seed)> draw;
};

// A value for every input. Each `draw` gives other values for those that are generated.
NamedTensors MakeInputs(const Graph& graph, const InputOptions& options = {}, uint64_t draw = 0);

// The dimensions that a Gather, a GatherElements or a GatherNd indexes.
Ints IndexedExtents(const Node& gather);

Tensor RandomTensor(const TensorType& type, ValueRange range, uint64_t seed);

}  // namespace netparity
