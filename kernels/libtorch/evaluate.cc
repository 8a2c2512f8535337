#include "kernels/libtorch/evaluate.h"

#include <algorithm>
#include <unordered_map>

#include "graph/cost.h"
#include "graph/error.h"

namespace netparity {
namespace {

Tensors EvaluateRecipeStep(const Node& node, const Tensors& operands) {
  if (node.Is<Constant>()) return {node.As<Constant>().value};
  // Moving one tensor's values loses nothing, so a transposed weight need not be widened.
  const bool exact = IsDataMovement(node.op()) && operands.size() == 1;
  return WithContext(Describe(node), [&] {
    return EvaluateOp(node.op(), operands, exact ? Precision::kDeclared : Precision::kFloat64);
  });
}

}  // namespace

Tensor EvaluateConstant(Value value, Precision precision) {
  if (!value.is_constant()) FailInternal("{} is not a constant", value.name());
  std::unordered_map<const Node*, Tensors> done;
  std::vector<const Node*> pending = {&value.producer()};
  while (!pending.empty()) {
    const Node& node = *pending.back();
    Tensors operands;
    for (const Value input : node.inputs()) {
      const auto found = done.find(&input.producer());
      if (found == done.end()) {
        pending.push_back(&input.producer());
      } else {
        operands.push_back(found->second[input.index()]);
      }
    }
    if (operands.size() < node.inputs().size()) continue;
    pending.pop_back();
    if (!done.contains(&node)) done.emplace(&node, EvaluateRecipeStep(node, operands));
  }
  return done.at(&value.producer())[value.index()].ConvertedTo(Widened(value.dtype(), precision));
}

NamedTensors EvaluateWith(const Graph& graph, const NamedTensors& inputs, Precision precision,
                          const NodeFunction& compute) {
  std::vector<std::optional<Tensor>> live(graph.value_id_limit());
  std::vector<size_t> uses_left(graph.value_id_limit());
  const auto define = [&](Value value, const Tensor& tensor) {
    uses_left[value.id()] = value.use_count();
    if (value.use_count() > 0) live[value.id()] = tensor;
  };
  const auto use = [&](Value value) {
    if (value.is_constant()) return EvaluateConstant(value, precision);
    std::optional<Tensor>& slot = live[value.id()];
    Tensor tensor = slot.value();
    if (--uses_left[value.id()] == 0) slot.reset();
    return tensor;
  };

  const Tensors bound = BindInputs(graph, inputs);
  for (size_t i = 0; i < bound.size(); ++i) {
    define(graph.inputs()[i], bound[i].ConvertedTo(Widened(bound[i].dtype(), precision)));
  }
  for (const Node& node : graph.nodes()) {
    if (!node.is_computed()) continue;
    Tensors operands;
    for (const Value input : node.inputs()) operands.push_back(use(input));
    Tensors results;
    try {
      results = compute(node, operands);
    } catch (...) {
      RethrowWithContext(Describe(node));
    }
    for (const Value output : node.outputs()) define(output, results.at(output.index()));
  }
  NamedTensors outputs;
  for (const auto& [name, value] : graph.outputs()) outputs.emplace(name, use(value));
  return outputs;
}

NamedTensors Evaluate(const Graph& graph, const NamedTensors& inputs, Precision precision) {
  return EvaluateWith(graph, inputs, precision, [&](const Node& node, const Tensors& operands) {
    return EvaluateOp(node.op(), operands, precision);
  });
}

}  // namespace netparity
