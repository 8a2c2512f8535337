#include "check/questions/evidence.h"

#include <algorithm>
#include <cmath>

#include "check/numerics/rounding.h"
#include "check/questions/neighbours.h"
#include "check/questions/outputs.h"
#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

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

Evidence::Evidence(const Graph& model, const CheckOptions& options)
    : model_(&model),
      options_(&options),
      least_visible_(std::max(kVanishing, options.tolerance ? options.tolerance->atol : 0)) {
  for (const auto& [name, value] : model.outputs()) {
    if (!value.is_constant()) outputs_.emplace(name, Output{CanSaturate(value)});
  }
}

Evidence::Signal Evidence::SignalOf(double value, bool can_saturate) const {
  if (!std::isfinite(value)) return Signal::kNoFiniteValue;
  if (std::abs(value) <= least_visible_) return Signal::kVanishing;
  return can_saturate && std::abs(value) >= 1 - least_visible_ ? Signal::kSaturated
                                                               : Signal::kSteady;
}

const std::pair<const std::string, Evidence::Output>& Evidence::Best() const {
  return *std::ranges::max_element(outputs_, {},
                                   [](const auto& entry) { return entry.second.signal(); });
}

void Evidence::Add(const NamedTensors& exact) {
  for (auto& [name, output] : outputs_) {
    const Tensor& tensor = exact.at(name);
    if (!output.first) output.first = tensor;
    for (int64_t i = 0; i < tensor.size() && output.best != Signal::kSteady; ++i) {
      const Signal signal =
          IsFloat(tensor.dtype()) ? SignalOf(tensor.At(i), output.can_saturate) : Signal::kSteady;
      output.best = std::max(output.best, signal);
    }
  }
  NoteChanges(exact, 1);
}

void Evidence::NoteChanges(const NamedTensors& exact, double reach) {
  for (auto& [name, output] : outputs_) {
    const Tensor& now = exact.at(name);
    const Tensor& first = output.first.value();
    if (now == first) continue;
    output.varies |= !IsFloat(now.dtype());
    for (int64_t i = 0; i < now.size() && !output.varies; ++i) {
      const double least = kVanishing * std::max(1.0, std::abs(first.At(i)));
      const double change = std::abs(now.At(i) - first.At(i));
      output.varies = std::isfinite(change) && change > reach * least;
    }
  }
}

void Evidence::Probe(const std::function<NamedTensors()>& evaluate, double reach) {
  if (Best().second.signal() != Signal::kSteady) return;
  try {
    NoteChanges(evaluate(), reach);
  } catch (const Error& error) {
    // The inputs may have left the model's domain, as an index past a table does.
    if (error.kind() == ErrorKind::kUnsupported) throw;
  }
}

std::optional<std::string> Evidence::Doubt(const NamedTensors& first_inputs) {
  if (outputs_.empty())
    return fmt::format("{}; name the input with --inputs or --input-shapes", kNoOutputDepends);

  // An output that moves only far away says nothing of the inputs that were compared. But what a
  // threshold decides, and a whole number, never moves close by.
  constexpr double kClose = 1e-3;
  constexpr int kFarProbes = 8;
  Random random(options_->inputs.seed, /*stream=*/0xE1);
  Probe([&] { return OutputsNearby(*model_, first_inputs, kClose, random); }, kClose);
  const bool has_steps = std::ranges::any_of(model_->nodes(), IsDiscontinuous) ||
                         std::ranges::any_of(model_->outputs(), [](const GraphOutput& out) {
                           return !IsFloat(out.value.dtype());
                         });
  for (int draw = 1; has_steps && draw <= kFarProbes; ++draw) {
    const auto far = [&] {
      return Evaluate(*model_, InputsAlike(*model_, first_inputs, options_->inputs, draw, random),
                      Precision::kFloat64);
    };
    Probe(far, 1);
  }

  const auto& [name, best] = Best();
  if (best.signal() == Signal::kAlive) return std::nullopt;
  const std::array<std::string, 4> faults = {
      "is empty or holds no finite value",
      fmt::format("vanishes: no value is above {:g}", least_visible_), "is saturated",
      "does not vary with the inputs"};
  return fmt::format("{} {}; {}", name, faults.at(static_cast<size_t>(best.signal())),
                     options_->cure);
}

}  // namespace netparity
