// Places the convolutions that NNPACK can compute on the backend `nnpack`.

#include "graph/analysis/extract.h"
#include "graph/placement.h"
#include "kernels/backend.h"
#include "rewrite/pass.h"

namespace netparity {
namespace {

void AddNnpack(Graph& graph, PassContext& context) {
  const Backend& nnpack = FindBackend("nnpack");
  for (const Node* node : ComputedNodes(graph)) {
    if (!node->Is<Conv>() || node->backend() != kReferenceBackend) continue;
    const Support support = nnpack.Supports(*node);
    if (support) graph.SetBackend(*node, nnpack.name());
    context.decisions.push_back({.sources = node->sources(), .declined_because = support.reason()});
  }
  InsertCopies(graph);
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "AddNNPACK",
                  .description = "places 2-D convolutions of stride 1 that have a bias on NNPACK",
                  .backend = "nnpack",
                  .keeps_weights = true,
                  .run = AddNnpack});

}  // namespace
}  // namespace netparity
