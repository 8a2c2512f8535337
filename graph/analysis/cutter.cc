#include "graph/analysis/cutter.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity {

std::string Cutter::SavedName(Value value) { return fmt::format("saved value {}", value.id()); }

Nodes Cutter::NodesLeft(const std::vector<GraphOutput>& outputs) const {
  const auto is_saved = [&](Value value) { return saved_.contains(value.id()); };
  Values roots;
  for (const auto& [name, value] : outputs) {
    if (!is_saved(value)) roots.push_back(value);
  }
  return NodesBehind(roots, is_saved);
}

Graph Cutter::Until(Value wanted, const std::function<bool(Value)>& is_live) {
  std::vector<GraphOutput> outputs = {{SavedName(wanted), wanted}};
  const Nodes nodes = NodesLeft(outputs);
  const std::unordered_set<const Node*> inside(nodes.begin(), nodes.end());
  const auto is_outside = [&](const Node* reader) { return !inside.contains(reader); };
  for (const Node* node : nodes) {
    for (const Value value : node->outputs()) {
      if (value != wanted && (is_live(value) || std::ranges::any_of(value.readers(), is_outside)))
        outputs.push_back({SavedName(value), value});
    }
  }
  Graph stage = Stage(nodes, outputs);
  for (const auto& [name, value] : outputs) saved_.insert(value.id());
  return stage;
}

Graph Cutter::Rest(const std::vector<GraphOutput>& outputs) const {
  return Stage(NodesLeft(outputs), outputs);
}

Graph Cutter::Stage(const Nodes& nodes, const std::vector<GraphOutput>& outputs) const {
  std::map<std::string, std::string> input_names;
  const auto name_if_saved = [&](Value value) {
    if (saved_.contains(value.id())) input_names.emplace(value.name(), SavedName(value));
  };
  for (const Node* node : nodes) std::ranges::for_each(node->inputs(), name_if_saved);
  std::ranges::for_each(outputs, name_if_saved, &GraphOutput::value);
  return Extract(nodes, outputs, input_names);
}

}  // namespace netparity
