#include "graph/placement.h"

#include <map>

namespace netparity {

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

Value BehindCopies(Value value) {
  while (value.producer().Is<Copy>()) value = value.producer().input(0);
  return value;
}

}  // namespace netparity
