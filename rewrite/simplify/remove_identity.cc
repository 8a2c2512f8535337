// Drops the nodes that give their operand back as it is.

#include "rewrite/rule.h"

namespace netparity {
namespace {

bool ChangesNothing(const Node& node) {
  const Value x = node.input(0);
  if (node.output().type() != x.type()) return false;
  if (node.Is<Transpose>()) return node.As<Transpose>().order == Iota(x.rank());
  if (node.Is<Slice>()) return node.As<Slice>() == WholeSlice(x.shape());
  if (node.Is<Concat>()) return node.inputs().size() == 1;
  return IsOneOf<Identity, Reshape, Expand, Pad, Cast>(node.op());
}

Outcome RemoveIdentity(const Node& root) {
  // Importers turn a dropout for inference into an Identity.
  if (root.Is<Dropout>()) {
    if (root.As<Dropout>().ratio > 0) return Declined("the dropout is in training mode");
    if (root.output(1).use_count() > 0) return Declined("the dropout's mask is used");
  } else if (!ChangesNothing(root)) {
    return NoMatch();
  }
  return Replace({&root}, [&](Builder& /*b*/) { return root.input(0); });
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "RemoveIdentity",
     .description = "drops identities, dropouts that drop nothing, and moves that move nothing",
     .run = ApplyEverywhere(RemoveIdentity)});

}  // namespace
}  // namespace netparity
