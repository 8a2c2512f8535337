#include "rewrite/recognize/gates.h"

#include <optional>

namespace netparity {

Outcome RecognizeGated(const Node& root, GateFinder find) {
  if (!root.Is<Binary>() || !IsFloat(root.output().dtype())) return NoMatch();
  const Product product = Factorize(root.output());
  if (product.factors.size() != 2) return NoMatch();
  for (const size_t side : {0, 1}) {
    const Value x = product.factors[side];
    const std::optional<Gate> gate = find(product.factors[1 - side], x);
    if (!gate) continue;
    const bool is_whole = IsRounded(product.coefficient, gate->coefficient);
    if (!is_whole && IsScaledFurther(root.output())) return NoMatch();
    if (!is_whole || !gate->has_right_constants) return Declined("its constants are other ones");
    if (x.type() != root.output().type()) return Declined("a constant raises the rank");
    const Nodes nodes = Merged({gate->nodes, product.nodes});
    if (LeaksInnerValue(nodes)) return Declined("an inner value is used elsewhere");
    // In float64 the file's constants are not rounded, and anything but the same number is another
    // function.
    const bool rounds = gate->activation != UnaryKind::kSilu || product.coefficient != 1;
    if (rounds && x.dtype() != DType::kF32) return Declined("it is not in float32");
    Outcome outcome =
        Replace(nodes, [x, kind = gate->activation](Builder& b) { return b.Apply(kind, x); });
    outcome.rounds_constants = rounds;
    return outcome;
  }
  return NoMatch();
}

}  // namespace netparity
