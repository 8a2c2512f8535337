#include "check/candidates/anchors.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_set>

#include "graph/analysis/extract.h"

namespace netparity {
namespace {

using Order = std::vector<size_t>;

// For each operand of ours, the position of theirs. None unless the two do the same.
std::optional<Order> PairOperands(const Node& ours, const Node& theirs, const Structure& structure,
                                  bool minds_types = true) {
  if (!ours.is_computed() || !theirs.is_computed() || ours.op() != theirs.op() ||
      ours.inputs().size() != theirs.inputs().size())
    return std::nullopt;
  // Negative if they cannot pair up so.
  const auto likeness = [&](const Order& order) {
    int score = 0;
    for (size_t i = 0; i < order.size(); ++i) {
      const Value a = ours.input(i);
      const Value b = theirs.input(order[i]);
      const bool is_same = structure.AreSame(a, b);
      if ((minds_types && a.type() != b.type()) ||
          (!is_same && (a.is_constant() || b.is_constant())))
        return -1;
      score += (is_same ? 2 : 0) + (a.producer().op().index() == b.producer().op().index() ? 1 : 0);
    }
    return score;
  };
  Order order;
  for (size_t i = 0; i < ours.inputs().size(); ++i) order.push_back(i);
  const bool commutes =
      ours.op() == Op(Binary{BinaryKind::kAdd}) || ours.op() == Op(Binary{BinaryKind::kMul});
  if (commutes && likeness({1, 0}) > likeness(order)) order = {1, 0};
  return likeness(order) < 0 ? std::nullopt : std::optional(order);
}

const Node& Maker(Value value) {
  while (value.producer().Is<Identity>()) value = value.producer().input(0);
  return value.producer();
}

}  // namespace

bool DoTheSame(const Node& ours, const Node& theirs, const Structure& structure) {
  return PairOperands(ours, theirs, structure, /*minds_types=*/false).has_value();
}

std::vector<Anchor> FindAnchors(const Graph& model, const Graph& candidate,
                                const Structure& structure) {
  constexpr int64_t kLeastWeights = 4;
  std::vector<Anchor> anchors;
  std::vector<std::pair<const Node*, const Node*>> pending;
  // By the model's weights, the candidate's nodes that read the same.
  std::map<size_t, std::pair<Value, Nodes>> readers;
  for (const Node& node : candidate.nodes()) {
    const Value theirs = node.output();
    const std::optional<Value> ours = node.is_constant() ? structure.TwinOf(theirs) : std::nullopt;
    if (!ours || theirs.type().element_count() < kLeastWeights) continue;
    Nodes& nodes = readers.try_emplace(ours->id(), *ours, Nodes()).first->second.second;
    nodes.insert(nodes.end(), theirs.readers().begin(), theirs.readers().end());
  }
  for (const auto& [ours, theirs] : std::views::values(readers)) {
    if (ours.readers().size() == 1 && theirs.size() == 1 && !structure.IsRepeated(ours) &&
        ours.readers()[0]->output().type() == theirs[0]->output().type())
      pending.emplace_back(ours.readers()[0], theirs[0]);
  }
  for (const auto& [name, ours] : model.outputs()) {
    const std::optional<Value> theirs = candidate.FindOutput(name);
    if (!theirs) continue;
    anchors.push_back({.ours = ours, .theirs = *theirs, .output = name});
    pending.emplace_back(&Maker(ours), &Maker(*theirs));
  }
  std::unordered_set<const Node*> seen;
  while (!pending.empty()) {
    const auto [ours, theirs] = pending.back();
    pending.pop_back();
    const std::optional<Order> order = PairOperands(*ours, *theirs, structure);
    if (!order || !seen.insert(theirs).second) continue;
    for (size_t i = 0; i < order->size(); ++i) {
      const Anchor anchor = {ours->input(i), theirs->input((*order)[i]), ours, theirs, (*order)[i]};
      if (anchor.ours.is_constant()) continue;
      anchors.push_back(anchor);
      pending.emplace_back(&Maker(anchor.ours), &Maker(anchor.theirs));
    }
  }
  return anchors;
}

}  // namespace netparity
