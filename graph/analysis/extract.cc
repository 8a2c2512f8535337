#include "graph/analysis/extract.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace netparity {
namespace {

class Copier {
 public:
  // Inputs come first, so that they get the names that they ask for.
  void AddInput(Value value, const std::map<std::string, std::string>& names) {
    if (value.is_constant() || twins_.contains(value.id())) return;
    const std::string& name = names.contains(value.name()) ? names.at(value.name()) : value.name();
    // Two values may go by one input.
    const auto existing = std::ranges::find(graph_.inputs(), name, &Value::name);
    twins_.emplace(value.id(), existing != graph_.inputs().end()
                                   ? *existing
                                   : graph_.AddInput(name, value.type()));
  }

  // Copies what it reads first, as far as that is still missing.
  void AddNode(const Node& root) {
    for (Nodes pending = {&root}; !pending.empty();) {
      const Node& node = *pending.back();
      Values inputs;
      for (const Value input : node.inputs()) {
        if (twins_.contains(input.id())) {
          inputs.push_back(twins_.at(input.id()));
        } else {
          pending.push_back(&input.producer());
        }
      }
      if (inputs.size() < node.inputs().size()) continue;
      pending.pop_back();
      if (twins_.contains(node.output().id())) continue;
      NodeOptions options = {.sources = node.sources()};
      for (const Value output : node.outputs()) options.names.push_back(output.name());
      const Node& copy = graph_.Add(node.op(), inputs, options);
      for (const Value output : node.outputs())
        twins_.emplace(output.id(), copy.output(output.index()));
    }
  }

  Graph Finish(const std::vector<GraphOutput>& outputs) && {
    for (const auto& [name, value] : outputs) {
      if (value.is_constant()) AddNode(value.producer());
      graph_.AddOutput(name, twins_.at(value.id()));
    }
    return std::move(graph_);
  }

 private:
  Graph graph_;
  std::unordered_map<size_t, Value> twins_;
};

}  // namespace

Nodes NodesBehind(const Values& values, const std::function<bool(Value)>& is_boundary) {
  std::unordered_set<const Node*> seen;
  for (Values pending = values; !pending.empty();) {
    const Node& node = pending.back().producer();
    pending.pop_back();
    if (!node.is_computed() || !seen.insert(&node).second) continue;
    std::ranges::remove_copy_if(node.inputs(), std::back_inserter(pending), is_boundary);
  }
  Nodes nodes(seen.begin(), seen.end());
  std::ranges::sort(nodes, {}, [](const Node* node) { return node->output().id(); });
  return nodes;
}

std::vector<std::string> InputsBehind(const Values& values) {
  std::set<std::string> names;
  const auto note = [&](Value value) {
    if (value.producer().Is<Input>()) names.insert(value.name());
    return false;
  };
  std::ranges::for_each(values, note);
  NodesBehind(values, note);
  return {names.begin(), names.end()};
}

Nodes ComputedNodes(const Graph& graph) {
  Nodes nodes;
  for (const Node& node : graph.nodes()) {
    if (node.is_computed()) nodes.push_back(&node);
  }
  return nodes;
}

Values ResultsOf(const Nodes& nodes) {
  const std::unordered_set<const Node*> inside(nodes.begin(), nodes.end());
  Values results;
  for (const Node* node : nodes) {
    for (const Value value : node->outputs()) {
      const bool stays_inside = !value.is_graph_output() && !value.readers().empty() &&
                                std::ranges::all_of(value.readers(), [&](const Node* reader) {
                                  return inside.contains(reader);
                                });
      if (!stays_inside) results.push_back(value);
    }
  }
  return results;
}

std::vector<std::string> SourcesOf(const Nodes& nodes) {
  std::vector<std::string> sources;
  size_t most = 0;
  for (const Node* node : nodes) most += node->sources().size();
  sources.reserve(most);
  absl::flat_hash_set<std::string_view> seen(most);
  for (const Node* node : nodes) {
    for (const std::string& source : node->sources()) {
      if (seen.insert(source).second) sources.push_back(source);
    }
  }
  return sources;
}

Graph Extract(const Nodes& nodes, const std::vector<GraphOutput>& outputs,
              const std::map<std::string, std::string>& input_names) {
  const std::unordered_set<const Node*> inside(nodes.begin(), nodes.end());
  Copier copier;
  const auto add_if_outside = [&](Value value) {
    if (!inside.contains(&value.producer())) copier.AddInput(value, input_names);
  };
  for (const Node* node : nodes) std::ranges::for_each(node->inputs(), add_if_outside);
  std::ranges::for_each(outputs, add_if_outside, &GraphOutput::value);
  for (const Node* node : nodes) copier.AddNode(*node);
  return std::move(copier).Finish(outputs);
}

Graph Extract(const Nodes& nodes) {
  std::vector<GraphOutput> outputs;
  for (const Value value : ResultsOf(nodes)) outputs.push_back({value.name(), value});
  return Extract(nodes, outputs);
}

}  // namespace netparity
