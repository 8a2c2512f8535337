// The float32 reference's error is one sample of what rounding does. Before a result is blamed,
// these give a second opinion: what else could correct arithmetic have made of the same data?
#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.h"
#include "graph/support/random.h"

namespace netparity {

// In float64, with each ordinary value moved by up to `relative` of itself plus `absolute`. Tensors
// of other types stay as they are.
Tensor Jittered(const Tensor& tensor, double relative, double absolute, Random& random);

// A value that the node reads twice is moved once. Otherwise x != x would hold everywhere.
Tensors JitteredOperands(const Node& node, Tensors operands, double relative, Random& random);

// Whether the result jumps somewhere, so that the least error in an operand may change it wholly.
bool IsDiscontinuous(const Node& node);

// For such a node, its operands in float64 with every value pushed towards a threshold. Jitter
// would cross one only now and then. `reference` holds the same operands as float32 computed them,
// which shows how far to push. The `direction` is 1 or -1.
Tensors Pushed(const Node& node, Tensors operands, const Tensors& reference, double direction);

// Whether it computes in 16-bit floats, and so rounds far more than float32 does.
bool HasNarrowArithmetic(const Graph& graph);

// The magnitude that the node's error may be a rounding of, beside its result's own.
double ErrorScale(const Node& node, const Tensor& result);

// Results that a correct kernel could give for the node: the exact ones for operands that are off
// by a rounding, themselves off by what the usual approximations allow.
Tensors PlausibleResults(const Node& node, const Tensors& operands, Random& random);

// Several sets of outputs that a correct runtime could give for the model.
std::vector<NamedTensors> PlausibleOutputs(const Graph& model, const NamedTensors& inputs,
                                           uint64_t seed);

}  // namespace netparity
