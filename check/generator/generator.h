// Valid graphs with inputs, biased towards what passes match and towards near misses.
#pragma once

#include <cstdint>
#include <functional>

#include "graph/graph.h"
#include "graph/support/random.h"

namespace netparity {

// Where a generator's choices come from. A property test gives choices that shrink.
struct Choices {
  // Both ends are included, and lower means simpler.
  std::function<int64_t(int64_t least, int64_t most)> pick;
  // For bulk data.
  std::function<uint64_t()> seed;
};

// `random` outlives them.
Choices RandomChoices(Random& random);

struct GeneratedGraph {
  Graph graph;
  NamedTensors inputs;
};

GeneratedGraph GenerateGraph(const Choices& choices);

}  // namespace netparity
