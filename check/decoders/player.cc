#include "check/decoders/player.h"

#include <utility>

#include "check/data/inputs.h"
#include "formats/decoders/calls.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {

Player::Player(Decoder decoder, Blueprint blueprint, WeightStore& store, ByName<Shape> shapes,
               uint64_t seed)
    : decoder_(std::move(decoder)),
      blueprint_(std::move(blueprint)),
      store_(&store),
      shapes_(std::move(shapes)),
      seed_(seed) {}

NamedTensors Player::Constants(int64_t batch) const {
  constexpr int64_t kLargestBatch = 2;
  NamedTensors constants;
  for (const Declaration& input : decoder_.constants) {
    TensorType type = {WideType(input.dtype.value()), shapes_.at(input.name)};
    const bool has_batch = !type.shape.empty() && !input.shape.value()[0].size;
    if (has_batch) type.shape[0] = kLargestBatch;
    // Whole numbers are a mask of the encoder's tokens.
    const Tensor all = IsFloat(type.dtype) ? RandomTensor(type, {-1, 1}, seed_ + constants.size())
                                           : Tensor::Filled(type, 1);
    constants.emplace(input.name, (has_batch ? all.Rows(kLargestBatch - batch, batch).Clone() : all)
                                      .ConvertedTo(*input.dtype));
  }
  return constants;
}

NamedTensors Player::InputsOfCall(const Script& script, int64_t first, int64_t count,
                                  NamedTensors kept) const {
  NamedTensors inputs =
      InputsOf(decoder_,
               {Stretch(script.tokens, 1, first, count), Stretch(script.mask, 1, 0, first + count)},
               std::move(kept));
  for (auto& [name, value] : inputs) value = value.ConvertedTo(WideType(value.dtype()));
  return inputs;
}

NamedTensors Player::FirstInputs(const Script& script) const {
  return InputsOfCall(script, 0, script.cuts.at(0), Constants(script.tokens.shape()[0]));
}

Graph Player::Import(const NamedTensors& inputs, Trace* trace) const {
  ImportOptions options = {
      .input_values = inputs, .store = store_, .trace = trace, .fixed_seed = 1};
  // In float64 the caches are carried on in that, and the import needs only their shapes.
  for (const Cache& cache : decoder_.caches) {
    options.input_shapes.emplace(cache.past.name, inputs.at(cache.past.name).shape());
    options.input_values.erase(cache.past.name);
  }
  Model model = blueprint_(options);
  for (const auto& [name, value] : model.fixed_inputs) {
    if (!decoder_.branch || name != decoder_.branch->name)
      FailUnsupported("its shapes depend on the values of {}", name);
  }
  return std::move(model.graph);
}

const Graph& Player::GraphFor(const NamedTensors& inputs) {
  const std::pair key(inputs.at(decoder_.tokens.name).shape(),
                      inputs.at(decoder_.first_cache().past.name).shape());
  if (!graphs_.contains(key)) graphs_.emplace(key, Import(inputs, nullptr));
  return graphs_.at(key);
}

std::vector<Played> Player::Play(const Script& script, Precision precision) {
  std::vector<Played> calls;
  NamedTensors kept = Constants(script.tokens.shape()[0]);
  for (int64_t first = 0; const int64_t count : script.cuts) {
    Played& call = calls.emplace_back(InputsOfCall(script, first, count, kept));
    call.outputs = Evaluate(GraphFor(call.inputs), call.inputs, precision);
    for (const Cache& cache : decoder_.caches) {
      // A later call gives the encoder's caches empty.
      if (!cache.is_cross || first == 0)
        kept.insert_or_assign(cache.past.name, call.outputs.at(cache.present));
    }
    first += count;
  }
  return calls;
}

Tensor Stretch(const Tensor& x, int64_t axis, int64_t first, int64_t count) {
  Slice slice = WholeSlice(x.shape());
  slice.starts.at(axis) = first;
  slice.shape[axis] = count;
  return slice.shape == x.shape() ? x : EvaluateOp(slice, {x})[0];
}

}  // namespace netparity
