// Dequantize(Quantize(x)) => Snap(x), which never stores the codes.

#include "graph/analysis/codes.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

Outcome FuseSnap(const Node& root) {
  if (!root.Is<Dequantize>() || !root.input(0).producer().Is<Quantize>()) return NoMatch();
  const Node* quantize = UndoneQuantize(root);
  if (quantize == nullptr) return Declined("the two have other scales or zero points");
  if (root.input(1).rank() > 0 || root.input(2).rank() > 0)
    return Declined("the codes have several scales");
  return Replace({quantize, &root}, [=](Builder& b) {
    return b.Emit(Snap{quantize->As<Quantize>().to}, quantize->inputs());
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "FuseSnap",
                  .description = "quantises and dequantises a value in one pass",
                  .backend = "onednn",
                  .run = ApplyEverywhere(FuseSnap)});

}  // namespace
}  // namespace netparity
