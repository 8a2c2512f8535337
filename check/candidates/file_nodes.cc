#include "check/candidates/file_nodes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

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

// The model's node with the same operator, and the same data or else the same name.
const TracedNode* Counterpart(const Trace& model, const TracedNode& theirs, const Names& data) {
  const TracedNode* found = nullptr;
  for (const TracedNode& ours : model) {
    if (ours.is_folded() || ours.type != theirs.type) continue;
    const bool reads_the_same = DataOf(ours) == data;
    if (reads_the_same && ours.name == theirs.name) return &ours;
    const bool is_namesake = ours.name == theirs.name && !ours.outputs.empty();
    if (found == nullptr && (reads_the_same || is_namesake)) found = &ours;
  }
  return found;
}

Names ReadersOf(const Trace& model, const Names& data) {
  Names readers;
  for (const TracedNode& node : model) {
    if (!node.is_folded() && std::ranges::find_first_of(data, DataOf(node)) != data.end())
      readers.push_back(node.name);
  }
  return readers;
}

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

Blame BlameRefusal(const Trace& model, const Trace& candidate, const std::string& error) {
  Blame blame = {.culprit = Culprit::kCandidate,
                 .site = {.value = "inputs", .comparison = {INFINITY}},
                 .detail = "only the candidate refuses these inputs: " + error};
  if (candidate.empty() || !candidate.back().outputs.empty()) return blame;
  std::map<std::string, std::string> twins;
  Names last_shared;
  for (const TracedNode& theirs : candidate) {
    if (theirs.is_folded()) continue;
    const Names data = DataOf(theirs, twins);
    const TracedNode* ours = Counterpart(model, theirs, data);
    const bool has_failed = theirs.outputs.empty();
    if (const Names readers = ReadersOf(model, data); !readers.empty()) last_shared = readers;
    if (ours == nullptr && !has_failed) continue;
    if (has_failed || ours->outputs[0].type != theirs.outputs[0].type) {
      blame.site.nodes = ours != nullptr ? Names{ours->name} : last_shared;
      blame.replacement = Names{theirs.name};
      break;
    }
    twins.emplace(theirs.outputs[0].name, ours->outputs[0].name);
  }
  blame.site.nodes = WithFoldedCauses(blame.site.nodes, model, candidate);
  return blame;
}

}  // namespace netparity
