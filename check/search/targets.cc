#include "check/search/targets.h"

#include <algorithm>
#include <map>
#include <set>

#include "check/candidates/candidates.h"
#include "check/candidates/structure.h"
#include "check/numerics/rounding.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "graph/spell_out.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

using Decisions = std::vector<Decision>;

Graph Unfused(const Graph& graph) {
  return SpellOut(graph, [](const Node& node) {
    return node.Is<Unary>() || (!IsFused(node.op()) && !node.Is<Formula>());
  });
}

// With what decides the path, which is aimed at like the rest.
const Graph& WholeOf(const Path& path, const Graph* pinned) {
  return path.whole ? *path.whole : *pinned;
}

Decisions AllDecisions(const Graph& graph) {
  Decisions decisions;
  for (const Node* node : ComputedNodes(graph))
    std::ranges::copy(DecisionsOf(*node), std::back_inserter(decisions));
  return decisions;
}

// How often a graph has each kind of decision, and at which of the file's nodes.
class Census {
 public:
  explicit Census(const Decisions& decisions) {
    for (const Decision& decision : decisions) {
      const std::string signature = decision.Signature();
      ++counts_[signature];
      for (const std::string& source : decision.node->sources()) places_.emplace(source, signature);
    }
  }

  // Whether the graph of this census lacks a decision of the other's.
  bool Lacks(const Decision& decision, const Census& other) const {
    const std::string signature = decision.Signature();
    const int count = counts_.contains(signature) ? counts_.at(signature) : 0;
    return count < other.counts_.at(signature) &&
           !places_.contains({decision.node->sources().back(), signature});
  }

 private:
  std::map<std::string, int> counts_;
  std::set<std::pair<std::string, std::string>> places_;
};

// Behind such a node, the elements of a value are no longer tied to each other by a formula.
bool Mixes(const Node& node) {
  return std::ranges::any_of(node.inputs(), &Value::is_constant) &&
         IsOneOf<Conv, ConvTranspose, Linear, MatMul, Gather, Lstm, Gru>(node.op());
}

// The value before a decision at which to cut. None if there is only an input to cut at.
std::optional<Value> CutBefore(const Decision& decision,
                               const std::function<bool(Value)>& has_twin) {
  constexpr int kLongestFormula = 8;
  Value value = decision.node->input(decision.operand);
  for (int steps = 0; value.producer().is_computed(); ++steps) {
    if (IsFloat(value.dtype()) && has_twin(value) &&
        (Mixes(value.producer()) || steps >= kLongestFormula))
      return value;
    value = *std::ranges::find_if_not(value.producer().inputs(), &Value::is_constant);
  }
  return std::nullopt;
}

// The graph with `value` as an input, under that name.
Graph CutAt(const Graph& graph, Value value, const std::string& name) {
  Values results;
  for (const GraphOutput& output : graph.outputs()) {
    if (output.value != value) results.push_back(output.value);
  }
  return Extract(NodesBehind(results, [&](Value other) { return other == value; }), graph.outputs(),
                 {{value.name(), name}});
}

}  // namespace

Targets::Targets(const Arena& arena, const Coverage& coverage)
    : arena_(&arena),
      coverage_(&coverage),
      model_(Unfused(WholeOf(arena.contest().model_path, &arena.model()))),
      model_bounds_(arena.MakeBounds()),
      candidate_bounds_(arena.MakeBounds()) {
  if (arena.candidate() != nullptr)
    candidate_ = Unfused(WholeOf(arena.contest().candidate_path, &*arena.candidate()));
  const Decisions ours = AllDecisions(model_);
  const Decisions theirs = candidate_ ? AllDecisions(*candidate_) : ours;
  const Census our_census(ours);
  const Census their_census(theirs);
  const auto add = [&](const Decision& decision, bool is_candidate, bool is_notable) {
    for (const Side side : decision.sides)
      goals_.push_back({{decision, side}, is_candidate, is_notable});
  };
  for (const Decision& row : candidate_ ? DifferingRows(model_, *candidate_) : Decisions())
    add(row, /*is_candidate=*/false, /*is_notable=*/true);
  for (const Decision& decision : ours)
    add(decision, /*is_candidate=*/false, their_census.Lacks(decision, our_census));
  for (const Decision& decision : theirs) {
    if (our_census.Lacks(decision, their_census))
      add(decision, /*is_candidate=*/true, /*is_notable=*/true);
  }
  std::ranges::stable_sort(goals_, std::greater(), [](const Goal& goal) {
    return std::pair(goal.is_notable,
                     goal.target.decision.is_branch || goal.target.decision.node->Is<Gather>());
  });
}

bool Targets::MayReach(const Decision& decision, Side side, bool is_candidate) {
  if (decision.form != Decision::Form::kThreshold) return true;
  Bounds& bounds = is_candidate ? candidate_bounds_ : model_bounds_;
  ValueRange level = bounds.Of(decision.node->input(decision.operand));
  if (decision.has_other) {
    const ValueRange other = bounds.Of(decision.node->input(1));
    level = {level.low - other.high, level.high - other.low};
  }
  const bool is_all_above = level.low > decision.threshold;
  const bool is_all_below = level.high < decision.threshold;
  if (side == Side::kAt) return !is_all_above && !is_all_below;
  return side == Side::kBelow ? !is_all_above && level.low != decision.threshold
                              : !is_all_below && level.high != decision.threshold;
}

bool Targets::IsReached(const Goal& goal) const {
  return coverage_->HasReached(goal.target.decision, goal.target.side, goal.is_candidate);
}

void Targets::Count(SearchSummary& summary) {
  for (const Decision& decision : AllDecisions(model_)) {
    if (!decision.is_branch) continue;
    ++summary.decisions;
    std::vector<Side> missing = decision.sides;

    std::erase_if(missing, [&](Side side) { return coverage_->HasReached(decision, side, false); });
    if (decision.sides.size() - missing.size() >= 2) {
      ++summary.seen_both_ways;
      continue;
    }
    const auto open =
        std::ranges::find_if(missing, [&](Side side) { return MayReach(decision, side, false); });
    if (open == missing.end()) {
      ++summary.one_way_by_bounds;
    } else {
      summary.unreached.push_back(decision.Describe(*open));
    }
  }
}

std::optional<std::string> Targets::TryAlone(const Goal& goal, const Rules& rules, Budget& budget) {
  const Graph& candidate = candidate_.value();
  NamedTensors inputs = arena_->Ordinary();
  if (!twins_) twins_ = FindTwins(model_, candidate, inputs);
  const auto pair_of = [&](Value value) {
    return std::ranges::find_if(*twins_, [&](const auto& pair) {
      return (goal.is_candidate ? pair.first : pair.second) == value.name();
    });
  };
  const Decision& decision = goal.target.decision;
  const std::optional<Value> cut =
      CutBefore(decision, [&](Value value) { return pair_of(value) != twins_->end(); });
  if (!cut) return std::nullopt;
  const std::string name = "the value before " + decision.node->name();
  const Value ours = model_.FindValue(pair_of(*cut)->second).value();
  const Graph our_rest = CutAt(model_, ours, name);
  const Graph their_rest =
      CutAt(candidate, candidate.FindValue(pair_of(*cut)->first).value(), name);
  const std::optional<Value> place =
      (goal.is_candidate ? their_rest : our_rest).FindValue(decision.node->name());
  if (!place) return std::nullopt;
  const auto nowhere = [](Value /*value*/) { return false; };
  inputs[name] = Evaluate(Extract(NodesBehind({ours}, nowhere), {{name, ours}}), inputs).at(name);

  const ValueRange bounds = (goal.is_candidate ? candidate_bounds_ : model_bounds_).Of(*cut);
  const Domain domain = {
      .range = {std::max(bounds.low, -kLargestReal), std::min(bounds.high, kLargestReal)},
      .without = {Trait::kNan}};
  if (domain.range.low > domain.range.high) return std::nullopt;
  const Referee referee(our_rest, &their_rest, nullptr, rules, budget);
  // If any change parts the two, the cut has broken a tie between values, and proves nothing.
  NamedTensors moved = inputs;
  Random random(kDefaultSeed);
  moved[name] =
      Conformed(domain, Jittered(inputs[name], 0.05, 0.05, random), 0).ConvertedTo(ours.dtype());
  if (referee.Try(moved)) return std::nullopt;

  Target target = goal.target;
  target.decision.node = &place->producer();
  for (const NamedTensors& aimed :
       Aim({&target, 1}, inputs, {{name, domain}}, kDefaultSeed, budget)) {
    if (!referee.Try(aimed)) continue;
    return fmt::format(
        "the two differ where {}{}, and no input was found that gets there; give such inputs with "
        "--inputs, or --accept {} if there are none",
        decision.Describe(target.side), goal.is_candidate ? " in the candidate" : "",
        decision.node->sources().back());
  }
  return std::nullopt;
}

}  // namespace netparity::search
