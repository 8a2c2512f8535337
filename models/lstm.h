// LSTMs as graphs of plain operators, in the variants of PyTorch's fastrnns.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "graph/builder.h"

namespace netparity {

enum class CellNorm : std::uint8_t {
  kNone,
  // Of both products and of the cell state, with no other bias.
  kLayerNorm,
  // The same in plain arithmetic, with no epsilon.
  kSpelledOut,
};

struct LstmSpec {
  int64_t steps = 1;
  int64_t layers = 1;
  int64_t input_size = 1;
  int64_t hidden_size = 1;
  int64_t batch = 1;
  // Whether the inputs of all steps are multiplied at once, and then whether their bias is added
  // there too.
  bool premultiplies = false;
  bool preadds_bias = false;
  // If not, the states are [batch, hidden], and there is no output y.
  bool keeps_steps = true;
  CellNorm norm = CellNorm::kNone;
  // After each layer but the last.
  float dropout = 0;
  // If given, the sequences are run one at a time, and y is padded with zeros to `steps`.
  Ints lengths;
};

// Its inputs are x [steps, batch, input], h0 and c0 [layers, batch, hidden], a seed if it drops
// out, and the parameters. Its outputs are y [steps, batch, hidden], and the last layer's h and c
// [1, batch, hidden].
Graph LstmModel(const LstmSpec& spec);

// By their names, such as w_ih.0, for the first layer.
std::vector<std::pair<std::string, Shape>> LstmParameters(const LstmSpec& spec);

}  // namespace netparity
