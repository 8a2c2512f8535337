// Composite operators in terms of simpler ones. Whatever has no code of its own for a composite,
// such as a backend, a file format or differentiation, works on its parts.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace netparity {

// An operator that defines its own parts.
template <typename T>
concept Decomposes = requires { &T::Decompose; };

// Whether its attributes hold further steps: post-ops, a MatMul's transposes, or SiLU's product.
bool IsFused(const Op& op);
// Whether it is fused, or has a Decompose(). The rest are primitives.
bool IsComposite(const Op& op);

using KeepWhole = std::function<bool(const Node&)>;

// Replaces a composite by its parts, and those by theirs, down to primitives and to nodes for which
// `keep` holds. It may leave unused nodes behind.
void ReplaceByParts(Graph& graph, const Node& node, const KeepWhole& keep);

// That for every computed node. Copies go, and nodes keep their backends as mere marks.
Graph SpellOut(const Graph& graph, const KeepWhole& keep);

// A composite's own parts, with an input for each operand and an output for each result.
Graph Decomposition(const Op& op, TypeSpan operands);

// Computes a composite on any kind of array: `lift(tensor)` makes one of a constant, and
// `apply(op, arrays)` computes a part.
template <typename Array, typename Lift, typename Apply>
std::vector<Array> ComputeByParts(const Graph& decomposition, const std::vector<Array>& operands,
                                  const Lift& lift, const Apply& apply) {
  std::vector<std::optional<Array>> live(decomposition.value_id_limit());
  std::vector<size_t> uses(live.size());
  const auto use = [&](Value value) {
    Array array = live[value.id()].value();
    if (++uses[value.id()] == value.use_count()) live[value.id()].reset();
    return array;
  };
  for (size_t i = 0; i < operands.size(); ++i) live[decomposition.inputs()[i].id()] = operands[i];
  for (const Node& node : decomposition.nodes()) {
    if (node.Is<Constant>()) live[node.output().id()] = lift(node.As<Constant>().value);
    if (node.inputs().empty()) continue;
    std::vector<Array> arrays;
    for (const Value input : node.inputs()) arrays.push_back(use(input));
    const std::vector<Array> results = apply(node.op(), arrays);
    for (const Value output : node.outputs()) live[output.id()] = results[output.index()];
  }
  std::vector<Array> results;
  for (const GraphOutput& output : decomposition.outputs()) results.push_back(use(output.value));
  return results;
}

}  // namespace netparity
