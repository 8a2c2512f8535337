#include "check/evidence.h"

#include <algorithm>
#include <cmath>

#include "graph/cost.h"
#include "graph/error.h"

namespace netparity {
namespace {

constexpr double kVanishing = 1e-6;

bool CanSaturate(Value value) {
  const Node* node = &value.producer();
  while (IsDataMovement(node->op()) && node->inputs().size() == 1)
    node = &node->input(0).producer();
  if (!node->Is<Unary>()) return node->Is<Softmax>() && !node->As<Softmax>().log;
  return node->As<Unary>().kind == UnaryKind::kSigmoid ||
         node->As<Unary>().kind == UnaryKind::kTanh;
}

}  // namespace

Evidence::Evidence(const Graph& model, std::optional<Tolerance> tolerance)
    : least_visible_(tolerance ? std::max(kVanishing, tolerance->atol) : kVanishing) {
  for (const auto& [name, value] : model.outputs()) {
    if (!value.is_constant()) outputs_.emplace(name, Output{CanSaturate(value)});
  }
}

Evidence::Signal Evidence::SignalOf(double value, bool can_saturate) const {
  if (!std::isfinite(value)) return Signal::kNoFiniteValue;
  if (std::abs(value) <= least_visible_) return Signal::kVanishing;
  return can_saturate && std::abs(value) >= 1 - least_visible_ ? Signal::kSaturated
                                                               : Signal::kAlive;
}

void Evidence::Add(const NamedTensors& exact) {
  for (auto& [name, output] : outputs_) {
    const Tensor& tensor = exact.at(name);
    for (int64_t i = 0; i < tensor.size() && output.best != Signal::kAlive; ++i) {
      const Signal signal =
          IsFloat(tensor.dtype()) ? SignalOf(tensor.At(i), output.can_saturate) : Signal::kAlive;
      output.best = std::max(output.best, signal);
    }
  }
}

std::optional<std::string> Evidence::Doubt() const {
  if (outputs_.empty())
    return "no output depends on an input; name the input with --inputs or --input-shapes";
  const auto& [name, best] =
      *std::ranges::max_element(outputs_, {}, [](const auto& entry) { return entry.second.best; });
  if (best.best == Signal::kAlive) return std::nullopt;
  const std::array<std::string, 3> faults = {
      "is empty or holds no finite value",
      fmt::format("vanishes: no value is above {:g}", least_visible_), "is saturated"};
  return fmt::format("{} {}; try --weights live, other inputs, or an earlier value with --output",
                     name, faults.at(static_cast<size_t>(best.best)));
}

}  // namespace netparity
