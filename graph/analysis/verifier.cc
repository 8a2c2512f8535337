#include "graph/analysis/verifier.h"

#include <absl/container/flat_hash_set.h>

#include "graph/error.h"

namespace netparity {
namespace {

// By address, because a node of another graph must not be looked into.
using NodeSet = absl::flat_hash_set<const Node*>;

// Types need no look: the graph infers them as a node is added, and refuses an edit that would
// change one.
void VerifyNode(const Node& node, const NodeSet& earlier) {
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Value input = node.input(i);
    Require(earlier.contains(&input.producer()), "input {} is not defined before it", i);
    const std::string& from = input.producer().backend();
    Require(node.Is<Copy>() || input.is_constant() || from == node.backend(),
            "runs on {} but reads {} from {} without a Copy", node.backend(), input.name(), from);
  }
  Require(node.is_computed() || node.backend() == kReferenceBackend,
          "inputs and constants cannot be placed on {}", node.backend());
}

}  // namespace

void Verify(const Graph& graph) {
  NodeSet earlier(graph.nodes().size());
  for (const Node& node : graph.nodes()) {
    try {
      VerifyNode(node, earlier);
    } catch (...) {
      RethrowWithContext(Describe(node));
    }
    earlier.insert(&node);
  }
  Require(!graph.outputs().empty(), "the graph has no outputs");
  for (const auto& [name, value] : graph.outputs()) {
    Require(earlier.contains(&value.producer()), "nothing produces the output {}", name);
    Require(value.producer().backend() == kReferenceBackend,
            "the output {} is left on {} without a Copy", name, value.producer().backend());
  }
}

}  // namespace netparity
