// What the attention operators of ONNX and of ONNX Runtime have in common. Tensors are
// [batch, heads, length, size] unless it says otherwise.
#pragma once

#include "graph/builder.h"

namespace netparity::onnx {

// From [batch, length, heads * size], and back.
Value SplitHeads(Builder& b, Value x, int64_t heads);
Value MergeHeads(Builder& b, Value x);

// The products of queries and keys. A scale of 0 stands for one over the root of their size. With a
// positive `cap`, a tanh keeps them within it.
Value Scores(Builder& b, Value queries, Value keys, float scale, float cap = 0);
Value WeightedValues(Builder& b, Value weights, Value values);

// [queries, keys]: whether a query may see a key, if query 0 sees `past` keys before its own.
Value CausalMask(Builder& b, int64_t queries, int64_t keys, int64_t past);

// What to add to the scores: 0 where the mask is true, and otherwise `fill`.
Value MaskBias(Builder& b, Value mask, DType dtype, double fill);

// Turns pairs of the first elements of each head, which are neighbours or lie half of those apart.
// `cosines` and `sines` are [batch, length, pairs].
Value Rotated(Builder& b, Value x, Value cosines, Value sines, bool pairs_neighbours);

}  // namespace netparity::onnx
