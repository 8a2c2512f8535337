#include "check/questions/sites.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/error.h"
#include "graph/placement.h"

namespace netparity {
namespace {

bool IsSameOperand(Value before, Value after) {
  if (!before.is_constant() && !after.is_constant())
    return before.name() == BehindCopies(after).name();
  // A recipe may have changed anywhere along its length, so only a literal can be seen to be the
  // same.
  return before.producer().Is<Constant>() && before.producer().op() == after.producer().op();
}

bool IsUnchanged(const Twins::Site& site) {
  const Node& before = site.before.producer();
  const Node& after = site.after.producer();
  return before.op() == after.op() && site.before.index() == site.after.index() &&
         std::ranges::equal(before.inputs(), after.inputs(), IsSameOperand);
}

}  // namespace

Twins::Twins(const Graph& before, const Graph& after) : before_(&before), after_(&after) {
  std::unordered_map<std::string_view, Value> later;
  for (const Node& node : after.nodes()) {
    for (const Value value : node.outputs()) later.emplace(value.name(), value);
  }
  for (const Node& node : before.nodes()) {
    for (const Value value : node.outputs()) {
      const auto found = later.find(value.name());
      if (node.is_constant() || found == later.end() || found->second.type() != value.type())
        continue;
      twins_.emplace(value.name(), std::pair(value, found->second));
    }
  }
}

bool Twins::IsShared(Value value) const {
  const auto found = twins_.find(value.name());
  return found != twins_.end() && !found->second.second.is_constant();
}

Twins::Site Twins::MakeSite(Value before, Value after) const {
  const auto is_shared = [this](Value value) { return IsShared(value); };
  return {before, after, NodesBehind({before}, is_shared), NodesBehind({after}, is_shared)};
}

Nodes Twins::NodesBefore(const Node& after) const {
  Values results;
  for (const Value value : after.outputs()) {
    if (twins_.contains(value.name())) results.push_back(twins_.at(value.name()).first);
  }
  return NodesBehind(results, [this](Value value) { return IsShared(value); });
}

std::vector<Twins::Site> Twins::ChangedSites() const {
  std::vector<Site> sites;
  for (const Node* node : ComputedNodes(*before_)) {
    for (const Value value : node->outputs()) {
      if (!twins_.contains(value.name())) continue;
      Site site = MakeSite(value, twins_.at(value.name()).second);
      if (!IsUnchanged(site)) sites.push_back(std::move(site));
    }
  }
  for (const auto& [name, value] : before_->outputs()) {
    const std::optional<Value> output = after_->FindOutput(name);
    if (!output || output->type() != value.type()) {
      FailInternal("the output {} {} is gone", name, value.type());
    }
    if (IsSameOperand(value, *output)) continue;
    Site& site = sites.emplace_back(MakeSite(value, BehindCopies(*output)));
    if (IsShared(site.after)) site.nodes_after.clear();
  }
  return sites;
}

std::vector<std::string> Twins::ChangedNodes(const Site& site) {
  const auto is_kept = [&](const Node* node) {
    // Its other operands may be new only because what computed them is.
    const auto same_constant = [](Value a, Value b) {
      return !a.is_constant() || IsSameOperand(a, b);
    };
    return std::ranges::any_of(site.nodes_after, [&](const Node* later) {
      return later->name() == node->name() && later->op() == node->op() &&
             std::ranges::equal(node->inputs(), later->inputs(), same_constant);
    });
  };
  Nodes changed = site.nodes_before;
  std::erase_if(changed, is_kept);
  // A node that is dropped takes with it all that only it read, through no fault of those.
  const std::vector<std::string> remembered = SourcesOf(site.nodes_after);
  const auto is_lost = [&](const Node* node) {
    return std::ranges::count(site.nodes_before, node) > 0 &&
           std::ranges::count(remembered, node->sources().back()) == 0;
  };
  std::erase_if(changed, [&](const Node* node) {
    return is_lost(node) && std::ranges::any_of(node->output().readers(), is_lost);
  });
  if (!changed.empty()) return SourcesOf(changed);
  return site.nodes_before.empty() ? site.before.producer().sources()
                                   : SourcesOf(site.nodes_before);
}

}  // namespace netparity
