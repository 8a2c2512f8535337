// Recurrent layers spelled step by step, for the variants that the graph's own do not cover.
#pragma once

#include "formats/onnx/operators/parts/named_activations.h"

namespace netparity::onnx {

struct Cell {
  // The graph's operator, whose operands and results it has. None for a plain RNN, which has one
  // gate and the state h.
  std::optional<Op> op;
  std::vector<NamedActivation> activations;
  // Bounds what each gate's activation is given.
  std::optional<float> clip;
  // These two are for an LSTM. The first is [3 * hidden], for the input, output and forget gates.
  std::optional<Value> peepholes;
  bool forgets_as_it_adds = false;
};

// Past its length, a sequence keeps its states and gives zeros.
Values Unrolled(Builder& b, const Cell& cell, const Values& operands, std::optional<Value> lengths,
                bool backwards);

}  // namespace netparity::onnx
