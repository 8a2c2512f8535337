#include "check/candidates/alignment.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "check/numerics/rounding.h"
#include "graph/analysis/codes.h"
#include "graph/analysis/cost.h"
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
  if (!IsDiscontinuous(node) && !IsDataMovement(node.op()))
    operands = JitteredOperands(node, std::move(operands), UnitRoundoff(DType::kF32) / 2, random);
  return InDeclaredTypes(node, EvaluateOp(node.op(), operands, Precision::kFloat64));
}

Tensors Exactly(const Node& node, const Tensors& operands) {
  return InDeclaredTypes(node, EvaluateOp(node.op(), operands, Precision::kFloat64));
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
  const auto remember = [&](Value value, const Tensor& tensor) {
    index_.Add({value, Sketch(tensor)});
    bounds_.push_back(kBound * LargestValue(tensor));
  };
  for (const Value input : model.inputs()) remember(input, inputs.at(input.name()));
  outputs_ = EvaluateWith(model, inputs, Precision::kDeclared,
                          [&](const Node& node, const Tensors& operands) {
                            Tensors results = Exactly(node, operands);
                            for (const Value value : node.outputs())
                              remember(value, results[value.index()]);
                            return results;
                          });
}

Replay Aligner::ModelValues() const { return Replay(*model_, inputs_, Exactly); }

std::optional<size_t> Aligner::Match(const Tensor& tensor, double bound, size_t expected,
                                     Replay& values, Alignment& alignment) const {
  for (const size_t position : index_.Near(tensor.type(), Sketch(tensor), bound, expected)) {
    const Value value = index_.entries()[position].value;
    const Tensor ours = values.Get(value);
    const Comparison comparison = CompareWithin(tensor, ours, bound);
    // What cancels exactly has a wide bound, but is no rounding of some other small value.
    if (!comparison.agrees() ||
        (comparison.worst && LargestValue(tensor) == 0 && LargestValue(ours) > 0))
      continue;
    alignment.found.insert(value.name());
    alignment.matches.push_back({value.producer().sources(), value.name(), comparison});
    return position;
  }
  return std::nullopt;
}

std::optional<size_t> Aligner::MatchAtTies(const Tensor& codes, const Ties& ties, size_t expected,
                                           Replay& values, Alignment& alignment) const {
  if (!ties.MayExplain(codes)) return std::nullopt;
  for (const size_t position : index_.Near(codes.type(), Sketch(codes), 1, expected)) {
    const Value ours = index_.entries()[position].value;
    if (!ties.Explain(codes, values.Get(ours))) continue;
    alignment.found.insert(ours.name());
    return position;
  }
  return std::nullopt;
}

void Aligner::FindRepeats(Alignment& alignment) const {
  SketchIndex twins;
  for (const SketchIndex::Entry& entry : index_.entries()) {
    if (alignment.found.contains(entry.value.name())) twins.Add(entry);
  }
  Replay values = ModelValues();
  std::unordered_set<std::string> repeats;
  size_t twins_passed = 0;
  for (size_t position = 0; position < bounds_.size(); ++position) {
    const auto& [value, sketch] = index_.entries()[position];
    if (alignment.found.contains(value.name())) {
      ++twins_passed;
      continue;
    }
    const auto is_repeat_of = [&](size_t twin) {
      return CompareWithin(values.Get(value), values.Get(twins.entries()[twin].value),
                           bounds_[position])
          .agrees();
    };
    if (std::ranges::any_of(twins.Near(value.type(), sketch, bounds_[position], twins_passed),
                            is_repeat_of))
      repeats.insert(value.name());
  }
  // If the wrong output is itself a repeat, as in a recurrence that has settled, so is all that
  // leads to it, and repeats would hide the parting.
  if (!repeats.contains(model_->FindOutput(alignment.wrong_outputs.at(0).value).value().name()))
    alignment.found.merge(repeats);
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
  Replay values = ModelValues();
  size_t next = 0;
  // A shadow that flipped codes, or cut 129.9999 to 129, would make later bounds several steps
  // wide.
  const bool has_codes = HasQuantizers(*model_);
  Ties ties;
  const auto twin_of = [&](Value value, const Tensor& result) -> std::optional<Value> {
    if (forced.contains(value.name())) return model_->FindValue(forced.at(value.name()));
    std::optional<size_t> position = Match(result, bounds[value.id()], next, values, alignment);
    if (!position) position = MatchAtTies(result, ties, next, values, alignment);

    if (!position) return std::nullopt;
    next = *position + 1;
    return index_.entries()[*position].value;
  };
  const NamedTensors outputs = EvaluateWith(
      candidate, inputs_, Precision::kDeclared, [&](const Node& node, const Tensors& operands) {
        Tensors results = Exactly(node, operands);
        shadow.Step([&](const Node& /*same*/, Tensors noisy) {
          if (has_codes && Ties::Rounds(node, operands))

            ties.Note(node, operands,
                      std::max(bounds[node.input(0).id()], kBound * LargestValue(operands[0])));
          Tensors shadows = has_codes && IsDiscontinuous(node)
                                ? results
                                : OnRoundedOperands(node, std::move(noisy), random);
          for (const Value value : node.outputs()) {
            Tensor& result = results[value.index()];
            bounds[value.id()] =
                std::max(kBound * LargestValue(result),
                         kShadowFactor * LargestDifference(shadows[value.index()], result));
            const std::optional<Value> twin = twin_of(value, result);
            if (!twin) continue;
            alignment.twins.emplace(value.name(), twin->name());
            result = shadows[value.index()] = values.Get(*twin);
          }
          return shadows;
        });
        return results;
      });
  FindWrongOutputs(candidate, outputs, bounds, alignment);
  if (!alignment.wrong_outputs.empty()) FindRepeats(alignment);
  return alignment;
}

void Aligner::FindWrongOutputs(const Graph& candidate, const NamedTensors& outputs,
                               const std::unordered_map<size_t, double>& bounds,
                               Alignment& alignment) const {
  for (const auto& [name, value] : model_->outputs()) {
    const Value theirs = candidate.FindOutput(name).value();
    // It may have been replaced by a value within the bound of itself, which need not be this one.
    const double slack = alignment.twins.contains(theirs.name()) ? 2 : 1;
    const double own = bounds.contains(theirs.id()) ? bounds.at(theirs.id()) : 0;
    const double bound = slack * std::max(own, kBound * LargestValue(outputs_.at(name)));
    const Comparison comparison = theirs.type() == value.type()
                                      ? CompareWithin(outputs.at(name), outputs_.at(name), bound)
                                      : Comparison{std::numeric_limits<double>::infinity()};
    if (!comparison.agrees())
      alignment.wrong_outputs.push_back({value.producer().sources(), name, comparison});
  }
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

Nodes Replacement(const Graph& candidate, const Alignment& alignment, const Nodes& parting) {
  const auto has_twin = [&](Value value) {
    return value.is_constant() || alignment.twins.contains(value.name());
  };
  const auto has_op_of = [](const Nodes& nodes, const Node* other) {
    return std::ranges::any_of(nodes, [&](const Node* node) { return node->op() == other->op(); });
  };
  const Value output = candidate.FindOutput(alignment.wrong_outputs.at(0).value).value();
  if (has_twin(output)) return {};
  Nodes following;
  for (const Value result : ResultsOf(parting))
    following.insert(following.end(), result.readers().begin(), result.readers().end());
  Nodes first = NodesBehind({output}, has_twin);
  std::erase_if(first, [&](const Node* node) {
    // One that does what the model does next goes wrong only since something is missing before it.
    return !std::ranges::all_of(node->inputs(), has_twin) ||
           (has_op_of(following, node) && !has_op_of(parting, node));
  });
  return first;
}

}  // namespace netparity
