// Placement: moves every node that the backend supports onto it, with a copy at each boundary.

#include <algorithm>

#include "graph/analysis/extract.h"
#include "graph/placement.h"
#include "graph/spell_out.h"
#include "kernels/backend.h"
#include "rewrite/pass.h"

namespace netparity {
namespace {

bool IsUnplaced(const Node& node) {
  return node.is_computed() && !node.Is<Copy>() && node.backend() == kReferenceBackend;
}

// Only where that takes all of a composite off the reference.
void SplitDeclinedComposites(Graph& graph, const Backend& backend) {
  const KeepWhole is_taken = [&](const Node& node) {
    return static_cast<bool>(backend.Supports(node));
  };
  const size_t revision = graph.revision();
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    const Node& node = *next++;
    if (!IsUnplaced(node) || !IsComposite(node.op()) || is_taken(node)) continue;
    const Graph parts = SpellOut(Extract({&node}), is_taken);
    if (std::ranges::all_of(ComputedNodes(parts),
                            [&](const Node* part) { return is_taken(*part); }))
      ReplaceByParts(graph, node, is_taken);
  }
  if (graph.revision() != revision) graph.RemoveUnusedNodes();
}

void PlaceNodes(Graph& graph, PassContext& context) {
  const Backend& backend = FindBackend(context.backend);
  SplitDeclinedComposites(graph, backend);
  for (const Node& node : graph.nodes()) {
    if (!IsUnplaced(node)) continue;
    const Support support = backend.Supports(node);
    if (support) graph.SetBackend(node, backend.name());
    context.decisions.push_back({.sources = node.sources(), .declined_because = support.reason()});
  }
}

void RewriteForMkldnn(Graph& graph, PassContext& context) {
  if (context.backend == kReferenceBackend) return;
  PlaceNodes(graph, context);
  InsertCopies(graph);
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "RewriteForMKLDNN",
     .description = "places each supported node on the backend, with a copy at each boundary",
     .implied = true,
     .keeps_weights = true,
     .run = RewriteForMkldnn});

}  // namespace
}  // namespace netparity
