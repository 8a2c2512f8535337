// Imports a model for the path that some inputs take. The reference answers the importer's
// questions.
#pragma once

#include "check/paths/path.h"

namespace netparity {

enum class Pinning : std::uint8_t {
  kNone,
  // Against another file or runtime: only where a near-tie makes it necessary. A wrong choice stays
  // in the graph, and can be blamed.
  kFragile,
  // Against our own kernels, which are checked alone on each choice.
  kAll,
};

struct Following {
  // A value for an input of the graph, which may be unfinished. It is asked at most once for each.
  std::function<Tensor(const Graph& graph, const NamedTensors& given, Value input)> draw;
  Pinning pinning = Pinning::kNone;
  // For a candidate, the model's path.
  const Path* rival = nullptr;
  // Branches to take whatever their conditions say, by WithoutTrips.
  ByName<bool> forced;

  // Drawn values may ask for far more than a model is meant for. Past these it throws kUnsupported.
  double largest_size = std::numeric_limits<double>::infinity();
  size_t most_turns = SIZE_MAX;
};

// It fills in `path` also when it fails.
Model Follow(const Blueprint& blueprint, ImportOptions options, const Following& following,
             Path& path);

}  // namespace netparity
