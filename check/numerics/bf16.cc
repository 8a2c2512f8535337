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

// Of the softmax of one row from that of the right one. 0 if either has none.
double Divergence(std::span<const double> right, std::span<const double> got) {
  const auto log_of_sum = [](std::span<const double> row) {
    const double top = std::ranges::max(row);
    double sum = 0;
    for (const double value : row) sum += std::exp(value - top);
    return top + std::log(sum);
  };
  const double right_sum = log_of_sum(right);
  const double got_sum = log_of_sum(got);
  double divergence = 0;
  for (size_t i = 0; i < right.size(); ++i) {
    const double chance = std::exp(right[i] - right_sum);
    if (chance > 0) divergence += chance * ((right[i] - right_sum) - (got[i] - got_sum));
  }
  return std::isfinite(divergence) ? std::max(divergence, 0.0) : 0;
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

void AddErrors(const Tensor& got, const Tensor& exact, Accuracy& accuracy) {
  const Tensor wide = got.ConvertedTo(DType::kF64);
  const std::span a = wide.values<double>();
  const Tensor wide_exact = exact.ConvertedTo(DType::kF64);
  const std::span b = wide_exact.values<double>();
  for (size_t i = 0; i < a.size(); ++i) {
    if (!std::isfinite(a[i]) && IsOrdinary(b[i])) ++accuracy.spoilt;
    if (!IsOrdinary(a[i]) || !IsOrdinary(b[i])) continue;
    accuracy.products += a[i] * b[i];
    accuracy.own_squares += a[i] * a[i];
    accuracy.error_squares += (a[i] - b[i]) * (a[i] - b[i]);
    accuracy.exact_squares += b[i] * b[i];
  }
}

void AddAccuracy(const Tensor& got, const Tensor& exact, Accuracy& accuracy) {
  const Tensor wide = got.ConvertedTo(DType::kF64);
  const Tensor wide_exact = exact.ConvertedTo(DType::kF64);
  AddErrors(wide, wide_exact, accuracy);
  const std::span a = wide.values<double>();
  const std::span b = wide_exact.values<double>();
  const size_t length = got.shape().empty() ? 1 : got.shape().back();
  for (size_t start = 0; length > 1 && start < a.size(); start += length) {
    const auto top = [&](std::span<const double> row) {
      return std::ranges::max_element(row) - row.begin();
    };
    ++accuracy.rows;
    accuracy.divergences += Divergence(b.subspan(start, length), a.subspan(start, length));
    if (top(a.subspan(start, length)) == top(b.subspan(start, length)))
      ++accuracy.rows_with_same_top;
  }
}

}  // namespace netparity
