#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "kernels/libtorch/evaluate_op.h"

namespace netparity {

// Runs the graph eagerly, and has LibTorch's autograd differentiate it. It shares nothing with the
// gradient rules in rewrite/, and so is their reference.
//
// `inputs` also has the gradient of each output that gets one, under GradientName(). The result has
// the outputs, and likewise the gradient of each input in `wanted`.
NamedTensors EvaluateGradients(const Graph& graph, const NamedTensors& inputs,
                               const std::vector<std::string>& wanted, Precision precision);

}  // namespace netparity
