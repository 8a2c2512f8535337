// Replaces arithmetic on constants by its result. What it leaves stays a recipe, which is computed
// once, when a kernel packs it; so no run ever computes a constant.

#include <algorithm>

#include "graph/analysis/codes.h"
#include "kernels/plain/recipe.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

void FoldConstants(Graph& graph, PassContext& context) {
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    const Node& node = *next++;
    const auto is_wanted = [](Value value) {
      return value.is_graph_output() || !std::ranges::all_of(value.readers(), &Node::is_constant);
    };
    if (!node.is_constant() || node.Is<Constant>() ||
        std::ranges::none_of(node.outputs(), is_wanted))
      continue;
    if (DequantizeBehind(node.output()) != nullptr) {
      context.decisions.push_back(
          {.sources = node.sources(), .declined_because = "a kernel may read it as codes"});
      continue;
    }
    Tensors results;
    bool is_exact = true;
    for (const Value value : node.outputs()) {
      const Tensor wide = plain::EvaluateConstantInFloat64(value);
      is_exact =
          results.emplace_back(wide.ConvertedTo(value.dtype())).ConvertedTo(wide.dtype()) == wide &&
          is_exact;
    }
    context.decisions.push_back(
        {.sources = node.sources(),
         .declined_because = is_exact ? "" : "it is rounded only once, when a kernel packs it"});
    if (!is_exact) continue;
    ReplaceNode(graph, node, [&](Builder& b) {
      Values literals;
      for (const Tensor& result : results) literals.push_back(b.Literal(result));
      return literals;
    });
  }
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "FoldConstants",
     .description =
         "replaces arithmetic on constants by its result, where float32 holds that exactly",
     .run = FoldConstants});

}  // namespace
}  // namespace netparity
