#include "check/numerics/rounding.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <unordered_map>
#include <variant>
#include <vector>

#include "check/numerics/compare.h"
#include "graph/analysis/cost.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {

double ErrorScale(const Node& node, const Tensor& result) {
  if (node.Is<Unary>()) return node.As<Unary>().traits().error_scale;
  if (IsOneOf<Lstm, Gru>(node.op()) || (node.Is<Softmax>() && node.As<Softmax>().log)) return 1;
  if (IsOneOf<Reduce, Pool>(node.op()) && result.size() > 0) {
    // Adding n values one by one, as the reference does not.
    const double terms = FlopCount(node) / static_cast<double>(result.size());
    return LargestValue(result) * std::sqrt(terms) / 8;
  }
  double scale = 0;
  const auto steps_of = [&](const auto& op) -> const PostOps* {
    if constexpr (requires { op.steps.steps; }) return &op.steps;
    return PostOpsOf(node.op());
  };
  if (const PostOps* post_ops = std::visit(steps_of, node.op())) {
    for (const PostOps::Step& step : post_ops->steps) {
      if (const auto* unary = std::get_if<Unary>(&step))
        scale = std::max(scale, unary->traits().error_scale);
    }
  }
  return scale;
}

namespace {

// A value that float32 holds exactly, such as an input or a count, has suffered no rounding.
bool IsRounded(double value) { return IsOrdinary(value) && static_cast<float>(value) != value; }

template <typename Move>
Tensor MoveRounded(const Tensor& tensor, const Move& move) {
  if (tensor.dtype() != DType::kF64) return tensor;
  Tensor moved = tensor.Clone();
  for (double& value : moved.mutable_values<double>()) {
    if (IsRounded(value)) value += move(value);
  }
  return moved;
}

// Neighbours in rank move towards each other, whether or not they were rounded: any order of equal
// values is a right one.
Tensor PushedInRank(const TopK& op, const Tensor& x, double reach, double share) {
  const TopK all = {op.axis, x.shape()[op.axis], /*ascends=*/true};
  const Tensor ranks = EvaluateOp(all, EvaluateOp(TopK{op.axis, all.count, op.ascends}, {x}))[0];
  Tensor pushed = x.ConvertedTo(DType::kF64).Clone();
  for (size_t i = 0; double& value : pushed.mutable_values<double>()) {
    const double push = reach + (std::isfinite(value) ? share * std::abs(value) : 0);
    value += ranks.values<int64_t>()[i++] % 2 == 0 ? push : -push;
  }
  return pushed;
}

}  // namespace

Tensors Pushed(const Node& node, Tensors operands, const Tensors& reference, double direction) {
  constexpr double kFactor = 8;
  const auto reach_of = [&](size_t i) {
    return kFactor * std::max(LargestDifference(operands[i], reference[i]),
                              UnitRoundoff(node.input(i).dtype()) * LargestValue(operands[i]));
  };
  if (!IsFloat(operands[0].dtype())) return operands;
  if (node.Is<TopK>()) {
    // Not by a rounding of the largest value, which may be a mask.
    return {
        PushedInRank(node.As<TopK>(), operands[0],
                     direction * kFactor * (LargestDifference(operands[0], reference[0]) + 1e-60),
                     direction * kFactor * UnitRoundoff(node.input(0).dtype()))};
  }
  if (node.Is<Suppress>()) {
    // As if the boxes were a thirtieth as large as the image.
    constexpr double kBoxesAcross = 30;
    const double shift =
        direction * kBoxesAcross * reach_of(0) / (LargestValue(operands[0]) + 1e-60);
    operands[2] = Tensor::Filled(operands[2].type(), std::max(operands[2].At(0) + shift, 0.0));
    return operands;
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    const Tensor x = operands[i];
    const double reach = reach_of(i);
    const double push = node.Is<ArgMax>() ? -reach : direction * (i == 0 ? reach : -reach);
    operands[i] = MoveRounded(x, [&](double /*value*/) { return push; });
    if (!node.Is<ArgMax>()) continue;
    // Lowering only the winner lets a close runner-up through.
    const Tensor best = EvaluateOp(Reduce{ReduceKind::kMax, {node.As<ArgMax>().axis}}, {x})[0];
    const Tensor wins = EvaluateOp(Compare{CompareKind::kEqual}, {x, best})[0];
    operands[i] = EvaluateOp(Select{}, {wins, operands[i], x})[0];
  }
  return operands;
}

bool HasNarrowArithmetic(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return node.Is<Confine>() && node.As<Confine>().is_noise;
  });
}

Tensor Jittered(const Tensor& tensor, double relative, double absolute, Random& random) {
  if (!IsFloat(tensor.dtype())) return tensor;
  Tensor jittered =
      tensor.dtype() == DType::kF64 ? tensor.Clone() : tensor.ConvertedTo(DType::kF64);
  for (double& value : jittered.mutable_values<double>()) {
    if (IsOrdinary(value))
      value += random.Uniform(-1, 1) * ((relative * std::abs(value)) + absolute);
  }
  return jittered;
}

Tensors JitteredOperands(const Node& node, Tensors operands, double relative, Random& random) {
  // The input of an IntegerLayer, and its scale, give codes that are the same everywhere.
  // A negative number to a power that is not quite whole is NaN.
  const size_t end = node.op() == Op(Binary{BinaryKind::kPow}) ? 1 : operands.size();
  for (size_t i = node.Is<IntegerLayer>() ? 2 : 0; i < end; ++i) {
    const size_t first = std::ranges::find(node.inputs(), node.input(i)) - node.inputs().begin();
    operands[i] = first < i ? operands[first] : Jittered(operands[i], relative, 0, random);
  }
  return operands;
}

bool IsDiscontinuous(const Node& node) {
  const Op& op = node.op();
  // No error in a number makes it differ from itself.
  if (node.Is<Compare>() && node.input(0) == node.input(1)) return false;
  if (node.Is<Cast>()) return !IsFloat(node.As<Cast>().to);
  if (node.Is<Unary>()) return node.As<Unary>().traits().form == UnaryTraits::Form::kSteps;
  if (node.Is<Confine>())
    return IsFloat(node.As<Confine>().to) && !node.As<Confine>().is_noise &&
           !node.As<Confine>().only_overflows;
  return IsOneOf<ArgMax, Compare, TopK, Suppress, Quantize, Snap, DynamicRange>(op) ||
         op == Op(Binary{BinaryKind::kMod}) || op == Op(Binary{BinaryKind::kFmod}) ||
         op == Op(Binary{BinaryKind::kGate});
}

Tensors PlausibleResults(const Node& node, const Tensors& operands, Random& random) {
  const double unit = UnitRoundoff(node.output().dtype());
  Tensors results =
      EvaluateOp(node.op(), JitteredOperands(node, operands, unit, random), Precision::kFloat64);
  for (Tensor& result : results)
    result = Jittered(result, 0, unit * ErrorScale(node, result), random);
  return results;
}

std::vector<NamedTensors> PlausibleOutputs(const Graph& model, const NamedTensors& inputs,
                                           uint64_t seed) {
  std::unordered_map<const Node*, Tensors> at_thresholds;
  const auto in_float32 = [&](const Node& node, const Tensors& operands) {
    if (IsDiscontinuous(node)) at_thresholds.emplace(&node, operands);
    return node.Is<Softmax>() ? Tensors{SoftmaxWithRunningSum(node.As<Softmax>(), operands[0])}
                              : EvaluateOp(node.op(), operands);
  };
  std::vector<NamedTensors> outputs = {
      EvaluateWith(model, inputs, Precision::kDeclared, in_float32)};
  Random random(seed, /*stream=*/0x2D);
  for (const double direction : {-1, 1}) {
    outputs.push_back(EvaluateWith(
        model, inputs, Precision::kFloat64, [&](const Node& node, const Tensors& operands) {
          const bool jumps = IsDiscontinuous(node);
          Tensors results = EvaluateOp(
              node.op(),
              jumps ? Pushed(node, operands, at_thresholds.at(&node), direction) : operands,
              Precision::kFloat64);
          if (jumps || IsDataMovement(node.op()) || node.Is<RandomDraw>()) return results;
          const double unit = UnitRoundoff(node.output().dtype());
          for (Tensor& result : results) {
            const double scale = ErrorScale(node, result);
            result = MoveRounded(result, [&](double value) {
              return random.Uniform(-unit, unit) * (std::abs(value) + scale);
            });
          }
          return results;
        }));
  }
  return outputs;
}

}  // namespace netparity
