#include "formats/decoders/calls.h"

#include <algorithm>

namespace netparity {
namespace {

// Padding takes the position of the next real token.
Tensor PositionsIn(const Tensor& mask, int64_t length) {
  const int64_t total = mask.shape()[1];
  Ints positions;
  for (int64_t i = 0, before = 0; const int64_t is_real : mask.values<int64_t>()) {
    if (i % total == 0) before = 0;
    if (i++ % total >= total - length) positions.push_back(before);
    before += is_real;
  }
  return Tensor::Of({mask.shape()[0], length}, positions);
}

// An open extent that is no batch, such as the width of a head, is 1.
Tensor Empty(const Cache& cache, const std::string& batch_symbol, int64_t batch) {
  Shape shape;
  for (const auto& [size, symbol] : cache.past.shape.value()) {
    const bool is_batch = shape.empty() || (symbol == batch_symbol && !symbol.empty());
    shape.push_back(size.value_or(is_batch ? batch : 1));
  }
  shape[cache.axis] = 0;
  return Tensor(TensorType{cache.past.dtype.value(), shape});
}

}  // namespace

NamedTensors InputsOf(const Decoder& decoder, const Call& call, NamedTensors inputs) {
  const int64_t batch = call.tokens.shape()[0];
  const int64_t length = call.tokens.shape()[1];
  const int64_t past = call.mask.shape()[1] - length;
  const auto set = [&](const Declaration& port, const Tensor& value) {
    inputs.insert_or_assign(port.name, value.ConvertedTo(port.dtype.value()));
  };
  set(decoder.tokens, call.tokens);
  if (decoder.mask) set(*decoder.mask, call.mask);
  if (decoder.positions)
    set(*decoder.positions, call.positions ? *call.positions : PositionsIn(call.mask, length));
  if (decoder.places) set(*decoder.places, CountingFrom(past, 1, length).Reshaped({length}));
  if (decoder.branch)
    set(*decoder.branch, Tensor::Of(Shape(decoder.branch->shape.value().size(), 1), {past > 0}));
  for (const Cache& cache : decoder.caches) {
    if (!inputs.contains(cache.past.name))
      inputs.emplace(cache.past.name, Empty(cache, decoder.tokens.shape.value()[0].symbol, batch));
  }
  return inputs;
}

Tensor CountingFrom(int64_t first, int64_t rows, int64_t length) {
  Tensor counts(TensorType{DType::kI64, {rows, length}});
  for (int64_t i = 0; int64_t& count : counts.mutable_values<int64_t>())
    count = first + (i++ % length);
  return counts;
}

}  // namespace netparity
