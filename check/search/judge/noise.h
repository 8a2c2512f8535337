// Runs of a graph in float64, with and without the errors that float32 could have made. The spread
// of the noisy ones gives each element of an output a bound of its own.
#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace netparity::search {

// It leaves a table as narrow as it is stored.
NamedTensors ExactOutputs(const Graph& graph, const NamedTensors& inputs);

bool OverflowsIntegers(const Node& node, Tensors operands);

struct Noise {
  // Samples 2n and 2n + 1 have opposite errors, so a value at a threshold falls on both sides.
  int sample = 0;
  // Whether constants may be off too, as those that an optimiser has folded are.
  bool in_constants = false;
  // Whether a convolution may spread the error of its large results over its small ones, as
  // Winograd's does, and a Fourier transform too.
  bool in_tiles = false;
  // Whether integers may overflow without spoiling what follows.
  bool wraps_integers = false;
};

// Each error is up to 8 roundings. What float32 computes exactly stays exact, so that a tie or a
// threshold is still decided. An output is left out if a sum or a product on its way overflows.
NamedTensors NoisyOutputs(const Graph& graph, const NamedTensors& inputs, const Noise& noise);

}  // namespace netparity::search
