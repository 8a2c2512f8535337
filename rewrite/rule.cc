#include "rewrite/rule.h"

#include "graph/analysis/extract.h"

namespace netparity {
namespace {

void Apply(Rule rule, const Node& root, Graph& graph, PassContext& context) {
  Outcome outcome = rule(root);
  if (!outcome.declined_because.empty()) {
    context.decisions.push_back(
        {.sources = root.sources(), .declined_because = std::move(outcome.declined_because)});
  }
  if (!outcome.build) return;

  std::vector<std::string> sources = SourcesOf(outcome.absorbed);
  ReplaceNode(graph, root, [&](Builder& b) { return Values{outcome.build(b)}; }, sources);
  context.decisions.push_back(
      {.sources = std::move(sources), .rounds_constants = outcome.rounds_constants});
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
