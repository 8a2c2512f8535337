#include "check/numerics/bf16.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_map>

#include "kernels/libtorch/evaluate.h"

namespace netparity {

namespace {

// By arithmetic, since the kernels do it by bits.
float RoundedToBf16(float value) {
  constexpr int kDigits = 8;
  if (!std::isfinite(value)) return value;
  if (!std::isnormal(value)) return std::copysign(0.0F, value);
  const int last_digit = std::ilogb(value) - (kDigits - 1);
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_digit)), last_digit);
}

}  // namespace

Tensors AsKernelRounds(const Step& step, Tensors operands) {
  for (size_t i = 0; step.kernel.rounds_factors && i < 2; ++i) {
    operands[i] = operands[i].Clone();
    for (float& value : operands[i].mutable_values<float>()) value = RoundedToBf16(value);
  }
  return operands;
}

NamedTensors EvaluateRounded(const Plan& plan, const NamedTensors& inputs) {
  std::unordered_map<const Node*, const Step*> steps;
  for (const Step& step : plan.schedule.steps) {
    if (!step.is_reorder) steps.emplace(step.node, &step);
  }
  return EvaluateWith(
      plan.graph, inputs, Precision::kDeclared, [&](const Node& node, const Tensors& operands) {
        return EvaluateOp(node.op(), steps.contains(&node)
                                         ? AsKernelRounds(*steps.at(&node), operands)
                                         : operands);
      });
}

void AddAccuracy(const Tensor& got, const Tensor& exact, Accuracy& accuracy) {
  const Tensor wide = got.ConvertedTo(DType::kF64);
  const std::span a = wide.values<double>();
  const std::span b = exact.values<double>();
  for (size_t i = 0; i < a.size(); ++i) {
    if (!std::isfinite(a[i]) && IsOrdinary(b[i])) ++accuracy.spoilt;
    if (!IsOrdinary(a[i]) || !IsOrdinary(b[i])) continue;
    accuracy.products += a[i] * b[i];
    accuracy.own_squares += a[i] * a[i];
    accuracy.exact_squares += b[i] * b[i];
  }
  const size_t length = got.shape().empty() ? 1 : got.shape().back();
  for (size_t start = 0; length > 1 && start < a.size(); start += length) {
    const auto top = [&](std::span<const double> row) {
      return std::ranges::max_element(row) - row.begin();
    };
    ++accuracy.rows;
    if (top(a.subspan(start, length)) == top(b.subspan(start, length)))
      ++accuracy.rows_with_same_top;
  }
}

}  // namespace netparity
