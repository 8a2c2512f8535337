#include "check/candidates/file_nodes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "check/paths/path.h"
#include "graph/error.h"

namespace netparity {
namespace {

using Names = std::vector<std::string>;

std::map<std::string, const TracedNode*> Makers(const Trace& trace) {
  std::map<std::string, const TracedNode*> makers;
  for (const TracedNode& node : trace) {
    for (const TracedValue& output : node.outputs) makers.emplace(output.name, &node);
  }
  return makers;
}

bool ReadsConstant(const Trace& trace, const std::string& type, const Tensor& tensor) {
  return std::ranges::any_of(trace, [&](const TracedNode& node) {
    return node.type == type && std::ranges::any_of(node.inputs, [&](const TracedValue& input) {
             return input.constant == tensor;
           });
  });
}

Names DataOf(const TracedNode& node, const std::map<std::string, std::string>& twins = {}) {
  Names names;
  for (const TracedValue& input : node.inputs) {
    if (!input.constant)
      names.push_back(twins.contains(input.name) ? twins.at(input.name) : input.name);
  }
  return names;
}

// Walks through the candidate, and finds the model's node for each of its own.
class Pairing {
 public:
  explicit Pairing(const Trace& model) {
    for (const TracedNode& node : model) {
      if (node.is_folded() || node.outputs.empty()) continue;
      by_name_.emplace(node.name, &node);
      for (const std::string& name : DataOf(node)) readers_[name].push_back(&node);
    }
  }

  // The model's nodes that read what this one reads.
  std::vector<const TracedNode*> Rivals(const TracedNode& theirs) const {
    for (const std::string& name : DataOf(theirs, twins_)) {
      if (readers_.contains(name)) return readers_.at(name);
    }
    return {};
  }

  // One with the same operator, and the same data or else the same name. Null if there is none.
  const TracedNode* Next(const TracedNode& theirs) {
    const TracedNode* ours = nullptr;
    for (const TracedNode* rival : Rivals(theirs)) {
      const bool fits = rival->type == theirs.type && DataOf(*rival) == DataOf(theirs, twins_) &&
                        !taken_.contains(rival);
      if (fits && (ours == nullptr || rival->name == theirs.name)) ours = rival;
    }
    const auto namesake = by_name_.find(theirs.name);
    if (ours == nullptr && namesake != by_name_.end() && namesake->second->type == theirs.type)
      ours = namesake->second;
    if (ours != nullptr && !theirs.outputs.empty())
      twins_.emplace(theirs.outputs[0].name, ours->outputs[0].name);
    taken_.insert(ours);
    return ours;
  }

 private:
  std::map<std::string, const TracedNode*> by_name_;
  std::map<std::string, std::vector<const TracedNode*>> readers_;
  std::map<std::string, std::string> twins_;
  std::set<const TracedNode*> taken_;
};

}  // namespace

Names WithFoldedCauses(Names nodes, const Trace& model, const Trace& candidate) {
  constexpr size_t kMostBlamed = 8;
  if (candidate.empty()) return nodes;
  const std::map makers = Makers(model);
  std::vector<const TracedNode*> queue;
  for (const TracedNode& node : model) {
    if (std::ranges::count(nodes, node.name) > 0) queue.push_back(&node);
  }
  const size_t blamed = queue.size();
  for (size_t i = 0; i < queue.size() && nodes.size() < kMostBlamed; ++i) {
    if (i >= blamed) nodes.push_back(queue[i]->name);
    for (const TracedValue& input : queue[i]->inputs) {
      const auto maker = makers.find(input.name);
      // A Constant node only holds a value, as an initializer does.
      if (input.constant && maker != makers.end() && !maker->second->inputs.empty() &&
          std::ranges::count(queue, maker->second) == 0 &&
          !ReadsConstant(candidate, queue[i]->type, *input.constant))
        queue.push_back(maker->second);
    }
  }
  return nodes;
}

std::vector<NodePair> ShapePartings(const Trace& model, const Trace& candidate) {
  std::vector<NodePair> partings;
  Pairing pairing(model);
  for (const TracedNode& theirs : candidate) {
    const TracedNode* ours = theirs.is_folded() ? nullptr : pairing.Next(theirs);
    if (ours != nullptr &&
        (theirs.outputs.empty() || ours->outputs[0].type != theirs.outputs[0].type))
      partings.emplace_back(ours->name, theirs.name);
  }
  return partings;
}

Blame BlameRefusal(const Trace& model, const Trace& candidate, const std::string& error) {
  Blame blame = {.culprit = Culprit::kCandidate,
                 .site = {.value = "inputs", .comparison = {INFINITY}},
                 .detail = "only the candidate refuses these inputs: " + error,
                 .symptom = Symptom::kRefusal};
  if (candidate.empty() || !candidate.back().outputs.empty()) return blame;
  Names nodes;
  if (const std::vector<NodePair> partings = ShapePartings(model, candidate); !partings.empty()) {
    nodes = {partings[0].first};
    blame.replacement = Names{partings[0].second};
  } else {
    // The node that failed stands where the model last read what the candidate reads.
    Pairing pairing(model);
    for (const TracedNode& theirs : candidate) {
      if (theirs.is_folded()) continue;
      const std::vector<const TracedNode*> rivals = pairing.Rivals(theirs);
      if (!rivals.empty()) nodes.clear();
      for (const TracedNode* rival : rivals | std::views::take(4)) nodes.push_back(rival->name);
      pairing.Next(theirs);
    }
    blame.replacement = Names{candidate.back().name};
  }
  blame.site.nodes = WithFoldedCauses(WithOwners(nodes, model), model, candidate);
  return blame;
}

Names WithOwners(const Names& nodes, const Trace& trace) {
  std::map<std::string_view, std::string_view> owners;
  for (const TracedNode& node : trace) {
    if (!node.owner.empty()) owners.emplace(node.name, node.owner);
  }
  Names named;
  std::set<std::string> seen;
  for (const std::string& node : nodes) {
    const auto owner = owners.find(node);
    if (owner != owners.end() && seen.emplace(owner->second).second)
      named.emplace_back(owner->second);
    if (seen.insert(WithoutTrips(node)).second) named.push_back(node);
  }
  return named;
}

}  // namespace netparity
