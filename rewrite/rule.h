// Passes that replace one node at a time. A rule's condition sees a const graph, so it has checked
// everything before the first edit:
//
//   Outcome Fuse(const Node& relu) {
//     if (!relu.Is<Unary>()) return NoMatch();
//     if (...) return Declined("the result is shared");
//     return Replace({&conv, &relu}, [&](Builder& b) { return b.Emit(fused, conv.inputs()); });
//   }
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "graph/builder.h"
#include "rewrite/pass.h"

namespace netparity {

struct Outcome {
  std::string declined_because;
  // The nodes that the replacement stands for, in order. The last is the root.
  std::vector<const Node*> absorbed;
  // Builds the value that replaces the root's output, in front of it and on its backend.
  std::function<Value(Builder&)> build;
  // As in Decision.
  bool rounds_constants = false;
};

// The node is of no concern to the rule, and nothing is recorded.
inline Outcome NoMatch() { return {}; }
inline Outcome Declined(std::string reason) {
  return {.declined_because = reason.empty() ? "the pass gave no reason" : std::move(reason)};
}
inline Outcome Replace(std::vector<const Node*> absorbed, std::function<Value(Builder&)> build) {
  return {.absorbed = std::move(absorbed), .build = std::move(build)};
}

using Rule = Outcome (*)(const Node& root);

// The body of a pass that offers each computed node to the rule, in order.
std::function<void(Graph&, PassContext&)> ApplyEverywhere(Rule rule);

}  // namespace netparity
