// Layer(x) * c, Layer(x) + c, and likewise for - and / => Layer(x) with other weights, where the
// constant c is a scalar or lies along the layer's channels.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "graph/analysis/codes.h"
#include "kernels/plain/recipe.h"
#include "rewrite/fold/affine.h"

namespace netparity {
namespace {

// Broadcasting aligns from the right, so a matching length proves nothing.
bool LiesAlong(Value constant, Value result, int64_t axis) {
  const int64_t own_axis = axis - (result.rank() - constant.rank());
  return constant.type().element_count() == (own_axis >= 0 ? constant.shape()[own_axis] : 1);
}

bool GivesFiniteFactor(BinaryKind kind, Value constant) {
  const Tensor values = plain::EvaluateConstantInFloat64(constant);
  return std::ranges::all_of(values.values<double>(), [&](double c) {
    return std::isfinite(static_cast<float>(kind == BinaryKind::kDiv ? 1 / c : c));
  });
}

Outcome FoldScaleShift(const Node& root) {
  using enum BinaryKind;
  if (!root.Is<Binary>()) return NoMatch();
  const BinaryKind kind = root.As<Binary>().kind;
  const size_t side = root.input(0).is_constant() ? 1 : 0;
  const Value result = root.input(side);
  const Value constant = root.input(1 - side);
  const Node& layer = result.producer();
  const std::optional<int64_t> axis = ChannelAxis(layer);
  const bool scales = kind == kMul || (kind == kDiv && side == 0);
  if (!axis || !constant.is_constant() || (!scales && kind != kAdd && kind != kSub))
    return NoMatch();

  if (root.output().type() != result.type()) return Declined("the constant enlarges the result");
  if (!LiesAlong(constant, result, *axis))
    return Declined("the constant does not lie along the channels");
  if (const std::optional<std::string> obstacle = FoldObstacle(layer)) return Declined(*obstacle);
  const bool negates = kind == kSub && side == 1;
  if ((scales || negates) && DequantizeBehind(layer.input(1)) != nullptr)
    return Declined("the layer's weights are quantised");
  if (scales && !GivesFiniteFactor(kind, constant)) return Declined("the factor is not finite");
  return Replace({&layer, &root}, [=, &layer](Builder& b) {
    const auto per_channel = [&](Value value) {
      return b.Expanded(b.Reshaped(value, {value.type().element_count()}), {result.shape()[*axis]});
    };
    const Value c = per_channel(constant);
    if (scales)
      return FoldAffine(b, layer, kind == kMul ? c : b.Div(b.ScalarLike(c, 1), c), std::nullopt);
    if (negates) return FoldAffine(b, layer, per_channel(b.ScalarLike(c, -1)), c);
    return FoldAffine(b, layer, std::nullopt, kind == kAdd ? c : b.Apply(UnaryKind::kNeg, c));
  });
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "FoldScaleShift",
     .description = "folds a per-channel scale or shift into the layer or normalisation before it",
     .run = ApplyEverywhere(FoldScaleShift)});

}  // namespace
}  // namespace netparity
