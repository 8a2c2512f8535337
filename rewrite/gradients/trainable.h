#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace netparity {

struct Trainable {
  Graph graph;
  // The names of the weights, which are inputs now.
  std::vector<std::string> parameters;
  // Their values, and those of the running statistics.
  NamedTensors state;
};

// The model in training mode. Each batch norm normalises by the batch. Its running mean and
// variance become inputs, and their next values are outputs of the same names. `momentum` is the
// share of the batch in those, as in PyTorch.
Trainable ForTraining(const Graph& model, float momentum = 0.1F);

}  // namespace netparity
