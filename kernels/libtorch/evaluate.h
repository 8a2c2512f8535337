// The reference for whole graphs. It ignores placement, and computes fused nodes step by step.
//
//   const NamedTensors exact = Evaluate(graph, inputs, Precision::kFloat64);
#pragma once

#include <functional>

#include "graph/graph.h"
#include "kernels/libtorch/evaluate_op.h"

namespace netparity {

// Frees each value after its last reader. In float64, the inputs may be given in float64 too.
NamedTensors Evaluate(const Graph& graph, const NamedTensors& inputs,
                      Precision precision = Precision::kDeclared);

// The same walk, with `compute` giving the results of each computed node from its operands.
using NodeFunction = std::function<Tensors(const Node& node, const Tensors& operands)>;
NamedTensors EvaluateWith(const Graph& graph, const NamedTensors& inputs, Precision precision,
                          const NodeFunction& compute);

// The inputs and every computed value, each under its own name.
NamedTensors EvaluateAllValues(const Graph& graph, const NamedTensors& inputs,
                               Precision precision = Precision::kDeclared);

// EvaluateWith a node at a time, so that two graphs can advance side by side.
class Walk {
 public:
  Walk(const Graph& graph, const NamedTensors& inputs, Precision precision);

  // False if no computed node is left.
  bool Step(const NodeFunction& compute);
  // Computes the rest, and gives the outputs.
  NamedTensors Finish(const NodeFunction& compute);

 private:
  void Define(Value value, const Tensor& tensor);
  Tensor Use(Value value);

  const Graph* graph_;
  Precision precision_;
  std::list<Node>::const_iterator next_;
  std::vector<std::optional<Tensor>> live_;
  std::vector<size_t> uses_left_;
};

// The value of a constant. A recipe is computed in float64, and rounded once at the end.
Tensor EvaluateConstant(Value value, Precision precision = Precision::kDeclared);

}  // namespace netparity
