#include "check/alignment.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "check/rounding.h"
#include "graph/cost.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

// As a share of the largest value. Weights that were folded in float32 leave about a tenth of it.
constexpr double kBound = 1e-6;

Tensors InDeclaredTypes(const Node& node, Tensors results) {
  for (const Value value : node.outputs())
    results[value.index()] = results[value.index()].ConvertedTo(value.dtype());
  return results;
}

Tensors OnRoundedOperands(const Node& node, Tensors operands, Random& random) {
  if (!IsDiscontinuous(node) && !IsDataMovement(node.op())) {
    for (Tensor& operand : operands)
      operand = Jittered(operand, UnitRoundoff(DType::kF32) / 2, 0, random);
  }
  return InDeclaredTypes(node, EvaluateOp(node.op(), operands, Precision::kFloat64));
}

double WeightedMean(const Tensor& tensor) {
  const Tensor wide = tensor.ConvertedTo(DType::kF64);
  double sum = 0;
  uint64_t index = 0;
  for (const double value : wide.values<double>()) {
    const double weight = ToUnitInterval(RandomWord(0, index++));
    if (IsOrdinary(value)) sum += weight * value;
  }
  return sum / static_cast<double>(std::max<int64_t>(tensor.size(), 1));
}

// Whether an optimiser may have merged the node into the ones before it, which leaves their own
// results changed on purpose, or gone.
bool MayBeMergedInto(const Nodes& chain, const Node& next) {
  if (std::ranges::all_of(chain, [](const Node* node) { return IsDataMovement(node->op()); }))
    return true;
  const bool has_layer =
      std::ranges::any_of(chain, [](const Node* node) { return PostOpsOf(node->op()) != nullptr; });
  return has_layer &&
         (next.Is<BatchNorm>() ||
          (next.Is<Binary>() && std::ranges::any_of(next.inputs(), &Value::is_constant)));
}

}  // namespace

Aligner::Aligner(const Graph& model, const NamedTensors& inputs) : model_(&model), inputs_(inputs) {
  for (const Value input : model.inputs()) Remember(input, inputs.at(input.name()));
  outputs_ = EvaluateWith(
      model, inputs, Precision::kDeclared, [&](const Node& node, const Tensors& operands) {
        Tensors results =
            InDeclaredTypes(node, EvaluateOp(node.op(), operands, Precision::kFloat64));
        for (const Value value : node.outputs()) Remember(value, results[value.index()]);
        return results;
      });
}

void Aligner::Remember(Value value, const Tensor& tensor) {
  values_.emplace(value.name(), tensor);
  index_[format_as(value.type())].emplace(WeightedMean(tensor), value);
}

std::optional<std::string> Aligner::Match(const Tensor& tensor, double bound,
                                          Alignment& alignment) const {
  const auto by_mean = index_.find(format_as(tensor.type()));
  if (by_mean == index_.end()) return std::nullopt;
  const double mean = WeightedMean(tensor);
  std::optional<SiteResult> nearest;
  for (auto entry = by_mean->second.lower_bound(mean - bound);
       entry != by_mean->second.upper_bound(mean + bound); ++entry) {
    const Value value = entry->second;
    const Comparison comparison = CompareWithin(tensor, values_.at(value.name()), bound);
    if (!comparison.agrees()) continue;
    alignment.found.insert(value.name());
    if (!nearest || comparison.usage < nearest->comparison.usage)
      nearest = {value.producer().sources(), value.name(), comparison};
  }
  if (!nearest) return std::nullopt;
  return alignment.matches.emplace_back(*nearest).value;
}

Alignment Aligner::Align(const Graph& candidate,
                         const std::map<std::string, std::string>& forced) const {
  constexpr double kShadowFactor = 8;
  Alignment alignment;
  for (const Value input : model_->inputs()) {
    alignment.found.insert(input.name());
    alignment.twins.emplace(input.name(), input.name());
  }
  std::unordered_map<size_t, double> bounds;
  // The shadow rounds every operand anew, and so shows how much the nodes since the last match
  // amplify that.
  Walk shadow(candidate, inputs_, Precision::kDeclared);
  Random random(kDefaultSeed);
  const NamedTensors outputs = EvaluateWith(
      candidate, inputs_, Precision::kDeclared, [&](const Node& node, const Tensors& operands) {
        Tensors results =
            InDeclaredTypes(node, EvaluateOp(node.op(), operands, Precision::kFloat64));
        shadow.Step([&](const Node& /*same*/, Tensors noisy) {
          Tensors shadows = OnRoundedOperands(node, std::move(noisy), random);
          for (const Value value : node.outputs()) {
            Tensor& result = results[value.index()];
            const double bound = bounds[value.id()] =
                std::max(kBound * LargestValue(result),
                         kShadowFactor * LargestDifference(shadows[value.index()], result));
            const std::optional<std::string> twin = forced.contains(value.name())
                                                        ? forced.at(value.name())
                                                        : Match(result, bound, alignment);
            if (!twin) continue;
            alignment.twins.emplace(value.name(), *twin);
            result = shadows[value.index()] = values_.at(*twin);
          }
          return shadows;
        });
        return results;
      });
  for (const auto& [name, value] : model_->outputs()) {
    const Value theirs = candidate.FindOutput(name).value();
    // It may have been replaced by a value within the bound of itself, which need not be this one.
    const double slack = alignment.twins.contains(theirs.name()) ? 2 : 1;
    const double bound =
        slack * std::max(bounds[theirs.id()], kBound * LargestValue(outputs_.at(name)));
    const Comparison comparison = theirs.type() == value.type()
                                      ? CompareWithin(outputs.at(name), outputs_.at(name), bound)
                                      : Comparison{std::numeric_limits<double>::infinity()};
    if (!comparison.agrees())
      alignment.wrong_outputs.push_back({value.producer().sources(), name, comparison});
  }
  return alignment;
}

Nodes Aligner::PartingNodes(const Graph& candidate, const Alignment& alignment) const {
  const auto is_found = [&](Value value) {
    return value.is_constant() || alignment.found.contains(value.name());
  };
  const auto is_kept = [&](const Node& node) {
    const std::optional<Value> theirs = candidate.FindValue(node.name());
    return theirs && theirs->producer().op() == node.op();
  };
  // Walking back from the output passes over values that differ on purpose, since what follows
  // those matches again.
  const Value output = model_->FindOutput(alignment.wrong_outputs.at(0).value).value();
  Nodes parting;
  for (const Node* node : NodesBehind({output}, is_found)) {
    if (!std::ranges::all_of(node->inputs(), is_found)) continue;
    Nodes chain = {node};
    for (Value last = node->output(); last.readers().size() == 1; last = chain.back()->output()) {
      const Node& next = *last.readers()[0];
      const bool moves_only = IsDataMovement(last.producer().op());
      if (!MayBeMergedInto(chain, next) ||
          (is_kept(next) && (!moves_only || is_kept(last.producer()))))
        break;
      chain.push_back(&next);
    }
    parting.insert(parting.end(), chain.begin(), chain.end());
  }
  return parting.empty() ? Nodes{&output.producer()} : parting;
}

}  // namespace netparity
