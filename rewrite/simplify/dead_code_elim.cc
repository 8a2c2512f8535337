// Drops the nodes on which no output depends.

#include <unordered_set>

#include "graph/analysis/extract.h"
#include "rewrite/pass.h"

namespace netparity {
namespace {

void DeadCodeElim(Graph& graph, PassContext& context) {
  Values outputs;
  for (const GraphOutput& output : graph.outputs()) outputs.push_back(output.value);
  const Nodes behind = NodesBehind(outputs, [](Value /*value*/) { return false; });
  const std::unordered_set<const Node*> needed(behind.begin(), behind.end());
  for (const Node* node : ComputedNodes(graph)) {
    if (!needed.contains(node)) context.decisions.push_back({.sources = node->sources()});
  }
  graph.RemoveUnusedNodes();
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "DeadCodeElim",
                  .description = "drops the nodes on which no output depends",
                  .keeps_weights = true,
                  .run = DeadCodeElim});

}  // namespace
}  // namespace netparity
