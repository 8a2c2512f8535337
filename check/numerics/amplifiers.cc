#include "check/numerics/amplifiers.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "check/numerics/compare.h"
#include "graph/analysis/extract.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

constexpr size_t kMostAmplifiers = 16;
// An error that is a leap above that of the operands, and that comes near to being chaos.
constexpr double kLeap = 30;
constexpr double kLargeError = kChaotic / 30;

// In L2, over the elements that are finite in both.
double RelativeError(const Tensor& rounded, const Tensor& exact) {
  const Tensor ours = rounded.ConvertedTo(DType::kF64);
  const Tensor theirs = exact.ConvertedTo(DType::kF64);
  double errors = 0;
  double squares = 0;
  for (size_t i = 0; const double right : theirs.values<double>()) {
    const double error = ours.values<double>()[i++] - right;
    if (!std::isfinite(error)) continue;
    errors += error * error;
    squares += right * right;
  }
  return errors == 0 ? 0 : std::sqrt(errors / squares);
}

struct Cuts {
  Nodes amplifiers;
  // By name, the float32 reference's values.
  NamedTensors operands;
};

// Runs the model in float32 and in float64 side by side. From each cut on, both have one value.
Cuts FindCuts(const Graph& model, const NamedTensors& inputs) {
  Cuts cuts;
  std::vector<double> errors(model.value_id_limit());
  Walk exact_walk(model, inputs, Precision::kFloat64);
  EvaluateWith(model, inputs, Precision::kDeclared, [&](const Node& node, const Tensors& operands) {
    Tensors results = EvaluateOp(node.op(), operands);
    exact_walk.Step([&](const Node& /*same*/, Tensors exact_operands) {
      double inherited = 0;
      for (size_t i = 0; const Value input : node.inputs()) {
        inherited = std::max(inherited, errors[input.id()]);
        if (cuts.operands.contains(input.name()))
          exact_operands[i] = operands[i].ConvertedTo(exact_operands[i].dtype());
        ++i;
      }
      Tensors exact = EvaluateOp(node.op(), exact_operands, Precision::kFloat64);
      const double error = RelativeError(results[0], exact[0]);
      if (inherited > 0 && error > std::max(kLargeError, kLeap * inherited)) {
        cuts.amplifiers.push_back(&node);
        for (size_t i = 0; const Value input : node.inputs()) {
          if (std::exchange(errors[input.id()], 0) > 0)
            cuts.operands.emplace(input.name(), operands[i]);
          ++i;
        }
        exact = EvaluateOp(node.op(), operands, Precision::kFloat64);
      }
      for (const Value value : node.outputs())
        errors[value.id()] = RelativeError(results[value.index()], exact[value.index()]);
      return exact;
    });
    return results;
  });
  return cuts;
}

bool FeedsLayer(const Graph& model, const Node* amplifier) {
  Values operands;
  for (const Node* node : ComputedNodes(model)) {
    if (PostOpsOf(node->op()) != nullptr) operands.push_back(node->input(0));
  }
  return std::ranges::count(NodesBehind(operands, [](Value /*value*/) { return false; }),
                            amplifier) > 0;
}

}  // namespace

std::optional<Stretches> CutAtAmplifiers(const Graph& model, const NamedTensors& inputs) {
  const Cuts cuts = FindCuts(model, inputs);
  if (cuts.amplifiers.empty() || cuts.amplifiers.size() > kMostAmplifiers ||
      !FeedsLayer(model, cuts.amplifiers.front()))
    return std::nullopt;
  Stretches stretches = {model.Clone(), inputs, SourcesOf(cuts.amplifiers)};
  Graph& graph = stretches.graph;
  for (const auto& [name, tensor] : cuts.operands) {
    const Value value = graph.FindValue(name).value();
    const Value given =
        graph
            .Add(Input{value.type()}, {}, {.names = {name + ".given"}, .before = &value.producer()})
            .output();
    stretches.inputs.emplace(given.name(), tensor);
    graph.ReplaceUses(value, given);
    graph.AddOutput(name + ".computed", value);
  }
  return stretches;
}

}  // namespace netparity
