// Relu(Conv(x)), with the convolution on NNPACK => Conv(x) with a relu post-op.

#include "graph/placement.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

Outcome FuseNnpackConvRelu(const Node& root) {
  if (!root.Is<Unary>() || root.As<Unary>().kind != UnaryKind::kRelu) return NoMatch();
  const Node& conv = BehindCopies(root.input(0)).producer();
  if (!conv.Is<Conv>() || conv.backend() != "nnpack") return NoMatch();
  if (conv.output().use_count() > 1 || root.input(0).use_count() > 1)
    return Declined("the convolution's result is used elsewhere");
  if (!conv.As<Conv>().post_ops.steps.empty())
    return Declined("the convolution has an activation already");
  return Replace({&conv, &root}, [&](Builder& b) {
    Conv fused = conv.As<Conv>();
    fused.post_ops.steps.emplace_back(Unary{UnaryKind::kRelu});
    const Value result = b.Emit(fused, conv.inputs());
    b.graph().SetBackend(result.producer(), conv.backend());
    return b.Emit(Copy{}, {result});
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "FuseNNPACKConvRelu",
                  .description = "applies a relu inside the NNPACK convolution before it",
                  .backend = "nnpack",
                  .run = ApplyEverywhere(FuseNnpackConvRelu)});

}  // namespace
}  // namespace netparity
