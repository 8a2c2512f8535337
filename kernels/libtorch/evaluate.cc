#include "kernels/libtorch/evaluate.h"

#include <algorithm>
#include <unordered_map>

#include "graph/analysis/cost.h"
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

Walk::Walk(const Graph& graph, const NamedTensors& inputs, Precision precision)
    : graph_(&graph),
      precision_(precision),
      next_(graph.nodes().begin()),
      live_(graph.value_id_limit()),
      uses_left_(graph.value_id_limit()) {
  for (const Value input : graph.inputs()) {
    const TensorType wide = {Widened(input.dtype(), precision), input.shape()};
    const auto given = inputs.find(input.name());
    const bool is_wide = given != inputs.end() && given->second.type() == wide;
    Define(input, is_wide ? given->second : BindInput(input, inputs).ConvertedTo(wide.dtype));
  }
}

bool Walk::Step(const NodeFunction& compute) {
  next_ = std::find_if(next_, graph_->nodes().end(),
                       [](const Node& node) { return node.is_computed(); });
  if (next_ == graph_->nodes().end()) return false;
  const Node& node = *next_++;
  Tensors operands;
  for (const Value input : node.inputs()) operands.push_back(Use(input));
  Tensors results;
  try {
    results = compute(node, operands);
  } catch (...) {
    RethrowWithContext(Describe(node));
  }
  for (const Value output : node.outputs()) Define(output, results.at(output.index()));
  return true;
}

NamedTensors Walk::Finish(const NodeFunction& compute) {
  while (Step(compute)) {
  }
  NamedTensors outputs;
  for (const auto& [name, value] : graph_->outputs()) outputs.emplace(name, Use(value));
  return outputs;
}

void Walk::Define(Value value, const Tensor& tensor) {
  uses_left_[value.id()] = value.use_count();
  if (value.use_count() > 0) live_[value.id()] = tensor;
}

Tensor Walk::Use(Value value) {
  if (value.is_constant()) return EvaluateConstant(value, precision_);
  std::optional<Tensor>& slot = live_[value.id()];
  Tensor tensor = slot.value();
  if (--uses_left_[value.id()] == 0) slot.reset();
  return tensor;
}

NamedTensors EvaluateWith(const Graph& graph, const NamedTensors& inputs, Precision precision,
                          const NodeFunction& compute) {
  return Walk(graph, inputs, precision).Finish(compute);
}

NamedTensors EvaluateAllValues(const Graph& graph, const NamedTensors& inputs,
                               Precision precision) {
  NamedTensors values;
  for (const auto& [name, input] : inputs)
    values.emplace(name, input.ConvertedTo(Widened(input.dtype(), precision)));
  EvaluateWith(graph, inputs, precision, [&](const Node& node, const Tensors& operands) {
    Tensors results = EvaluateOp(node.op(), operands, precision);
    for (const Value output : node.outputs())
      values.insert_or_assign(output.name(), results[output.index()]);
    return results;
  });
  return values;
}

NamedTensors Evaluate(const Graph& graph, const NamedTensors& inputs, Precision precision) {
  return EvaluateWith(graph, inputs, precision, [&](const Node& node, const Tensors& operands) {
    return EvaluateOp(node.op(), operands, precision);
  });
}

}  // namespace netparity
