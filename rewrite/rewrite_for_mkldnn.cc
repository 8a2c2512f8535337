// Placement: moves every node that the backend supports onto it, and puts a Copy wherever a value
// crosses between backends. Constants need none, because the runtime gives them to a kernel once.

#include <map>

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

void InsertCopies(Graph& graph) {
  // A value is copied once to each backend, before its first reader there.
  std::map<std::pair<size_t, std::string>, Value> copies;
  const auto on = [&](const std::string& backend, Value value, const Node* reader) {
    if (value.is_constant() || value.producer().backend() == backend) return value;
    const auto key = std::pair(value.id(), backend);
    if (!copies.contains(key)) {
      const char* suffix = backend == kReferenceBackend ? "__CPU__" : "__MKL__";
      const NodeOptions options = {.names = {value.name() + suffix},
                                   .sources = value.producer().sources(),
                                   .backend = backend,
                                   .before = reader};
      copies.emplace(key, graph.Add(Copy{}, {value}, options).output());
    }
    return copies.at(key);
  };
  for (const Node& node : graph.nodes()) {
    for (size_t i = 0; !node.Is<Copy>() && i < node.inputs().size(); ++i) {
      const Value local = on(node.backend(), node.input(i), &node);
      if (local != node.input(i)) graph.SetInput(node, i, local);
    }
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    graph.SetOutput(i, on(std::string(kReferenceBackend), graph.outputs()[i].value, nullptr));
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
     .stages = {100},
     .implied = true,
     .run = RewriteForMkldnn});

}  // namespace
}  // namespace netparity
