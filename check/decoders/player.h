// Runs a decoder on the reference as a user would: call after call, each with the caches that the
// one before gave.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "formats/decoders/decoder.h"
#include "formats/model.h"
#include "kernels/libtorch/evaluate_op.h"

namespace netparity {

struct Script {
  // [B, W], as i64.
  Tensor tokens;
  Tensor mask;
  // How many columns each call takes.
  Ints cuts;
};

struct Played {
  NamedTensors inputs;
  NamedTensors outputs;
};

class Player {
 public:
  // `shapes` has those of the decoder's constants, whose values are drawn. The store outlives it.
  Player(Decoder decoder, Blueprint blueprint, WeightStore& store, ByName<Shape> shapes,
         uint64_t seed);

  const Decoder& decoder() const { return decoder_; }
  const Blueprint& blueprint() const { return blueprint_; }

  // The last sequence of a batch gets the same ones, whatever the batch's size.
  NamedTensors Constants(int64_t batch) const;
  // Of the script's first call.
  NamedTensors FirstInputs(const Script& script) const;

  // These throw if the model refuses a call.
  const Graph& GraphFor(const NamedTensors& inputs);
  Graph Import(const NamedTensors& inputs, Trace* trace) const;
  std::vector<Played> Play(const Script& script, Precision precision = Precision::kDeclared);

 private:
  NamedTensors InputsOfCall(const Script& script, int64_t first, int64_t count,
                            NamedTensors kept) const;

  Decoder decoder_;
  Blueprint blueprint_;
  WeightStore* store_;
  ByName<Shape> shapes_;
  uint64_t seed_;
  // By the shapes of the tokens and of the first past.
  std::map<std::pair<Shape, Shape>, Graph> graphs_;
};

// Elements [first, first + count) along an axis.
Tensor Stretch(const Tensor& x, int64_t axis, int64_t first, int64_t count);

}  // namespace netparity
