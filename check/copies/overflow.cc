#include "check/copies/overflow.h"

#include <algorithm>

#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {

void NameOverflow(const Graph& candidate, const NamedTensors& witness, Blame& blame,
                  const Trace& model) {
  std::vector<std::string>& blamed = blame.site.nodes;
  const auto is_suspect = [&](const Node& node) {
    const auto is_named = [&](const std::vector<std::string>& names) {
      return std::ranges::count(names, node.sources().back()) > 0;
    };
    return node.is_computed() && node.Is<Confine>() && node.As<Confine>().only_overflows &&
           (is_named(blamed) || (blame.replacement && is_named(*blame.replacement)));
  };
  if (std::ranges::none_of(candidate.nodes(), is_suspect)) return;
  const Node* first = nullptr;
  double reached = 0;
  const NodeFunction watch = [&](const Node& node, const Tensors& operands) {
    if (is_suspect(node) && LargestValue(operands[0]) > TraitsOf(node.As<Confine>().to).highest) {
      first = &node;
      reached = LargestValue(operands[0]);
    }
    return EvaluateOp(node.op(), operands);
  };
  for (Walk walk(candidate, witness, Precision::kDeclared); first == nullptr;) {
    if (!walk.Step(watch)) return;
  }
  const std::string& name = first->sources().back();
  const DType dtype = first->As<Confine>().to;
  blame.detail = fmt::format(
      "{} is the first node that overflows: it gives {:.3g}, and {} ends at {:g}; keep it in "
      "float32",
      name, reached, dtype, static_cast<double>(TraitsOf(dtype).highest));
  if (std::ranges::count(model, name, &TracedNode::name) == 0) return;
  std::erase(blamed, name);
  blamed.insert(blamed.begin(), name);
}

}  // namespace netparity
