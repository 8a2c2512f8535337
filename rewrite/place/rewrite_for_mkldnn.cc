// Placement: moves every node that the backend supports onto it, with a copy at each boundary.

#include "graph/placement.h"
#include "kernels/backend.h"
#include "rewrite/pass.h"

namespace netparity {
namespace {

void PlaceNodes(Graph& graph, PassContext& context) {
  const Backend& backend = FindBackend(context.backend);
  for (const Node& node : graph.nodes()) {
    if (!node.is_computed() || node.Is<Copy>() || node.backend() != kReferenceBackend) continue;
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
