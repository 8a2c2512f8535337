#include "rewrite/rule.h"

#include <algorithm>

namespace netparity {
namespace {

std::vector<std::string> MergedSources(const std::vector<const Node*>& nodes) {
  std::vector<std::string> sources;
  for (const Node* node : nodes) {
    for (const std::string& source : node->sources()) {
      if (std::ranges::find(sources, source) == sources.end()) sources.push_back(source);
    }
  }
  return sources;
}

void Apply(Rule rule, const Node& root, Graph& graph, PassContext& context) {
  const Outcome outcome = rule(root);
  if (!outcome.declined_because.empty()) {
    context.decisions.push_back(
        {.sources = root.sources(), .declined_because = outcome.declined_because});
  }
  if (!outcome.build) return;

  const std::vector<std::string> sources = MergedSources(outcome.absorbed);
  const size_t first_new_id = graph.value_id_limit();
  Builder builder(graph, {.names = {root.name() + ".part"},
                          .sources = sources,
                          .backend = root.backend(),
                          .before = &root});
  const Value replacement = outcome.build(builder);
  if (replacement.id() >= first_new_id) graph.SwapNames(root.output(), replacement);
  graph.ReplaceUses(root.output(), replacement);
  graph.RemoveIfUnused(root);
  context.decisions.push_back({.sources = sources});
}

}  // namespace

std::function<void(Graph&, PassContext&)> ApplyEverywhere(Rule rule) {
  return [rule](Graph& graph, PassContext& context) {
    // An edit reaches only backwards from its root, so the next node survives it.
    for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
      const Node& root = *next++;
      if (root.is_computed()) Apply(rule, root, graph, context);
    }
  };
}

}  // namespace netparity
