// The inputs of one call of a decoder.
#pragma once

#include "formats/decoders/decoder.h"
#include "graph/tensor.h"

namespace netparity {

// The tensors are i64.
struct Call {
  // [B, S]
  Tensor tokens;
  // [B, P + S]
  Tensor mask;
  // [B, S]. By default the count of the mask's ones before each of its last S places.
  std::optional<Tensor> positions;
};

// Adds those that follow from the call to `inputs`, which has the constants. A cache that is not
// among them yet is empty.
NamedTensors InputsOf(const Decoder& decoder, const Call& call, NamedTensors inputs);

// first, first + 1, ... in each of the rows.
Tensor CountingFrom(int64_t first, int64_t rows, int64_t length);

}  // namespace netparity
