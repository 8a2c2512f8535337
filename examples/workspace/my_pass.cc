#include <cmath>

#include "netparity/plugin.h"

namespace example {

namespace {

using namespace netparity;

// x / c => x * (1 / c). The reciprocal is a recipe, which is computed once, in float64.
Outcome MultiplyByReciprocal(const Node& root) {
  if (root.op() != Op(Binary{BinaryKind::kDiv})) return NoMatch();
  const Value divisor = root.input(1);
  if (!divisor.producer().Is<Constant>()) return Declined("the divisor is not constant");
  if (divisor.dtype() != DType::kF32) return Declined("the divisor is not float32");
  for (const float value : divisor.producer().As<Constant>().value.values<float>()) {
    if (!std::isnormal(1 / value)) return Declined("float32 cannot hold the reciprocal");
  }
  return Replace({&root}, [&root, divisor](Builder& b) {
    return b.Mul(root.input(0), b.Div(b.ScalarLike(divisor, 1), divisor));
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "MultiplyByReciprocal",
                  .description = "multiplies where the model divides by a constant",
                  .stages = {25},
                  .run = ApplyEverywhere(MultiplyByReciprocal)});

}  // namespace

}  // namespace example
