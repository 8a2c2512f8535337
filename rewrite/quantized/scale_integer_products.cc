// float(integer product of codes) * scale => a float layer on the dequantised codes. That is how
// the other quantised layers are spelled, so one set of passes and checks serves them all.

#include <algorithm>
#include <cmath>

#include "graph/analysis/codes.h"
#include "kernels/plain/recipe.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

bool IsOne(Value value) { return value.producer().op() == Op(Constant{Tensor::Of({}, {1.0})}); }

// The importer's spelling: a float64 layer on codes less their zero points, cast to i32.
const Node* IntegerProductBehind(Value value) {
  for (const DType dtype : {DType::kF32, DType::kI32}) {
    if (value.producer().op() != Op(Cast{dtype})) return nullptr;
    value = value.producer().input(0);
  }
  const Node& layer = value.producer();
  if ((layer.op() != Op(MatMul{}) && !layer.Is<Conv>()) || layer.inputs().size() != 2 ||
      !PostOpsOf(layer.op())->steps.empty())
    return nullptr;
  for (const Value factor : layer.inputs()) {
    if (!factor.producer().Is<Dequantize>() || !IsOne(factor.producer().input(1)) ||
        factor.producer().input(2).dtype() != DType::kI32)
      return nullptr;
  }
  return &layer;
}

// The one scale that the codes were made with.
std::optional<Value> ScaleOf(Value codes) {
  while (IsOneOf<Reshape, Transpose>(codes.producer().op())) codes = codes.producer().input(0);
  const Node& node = codes.producer();
  return node.Is<Quantize>() && node.input(1).rank() == 0 && node.input(1).dtype() == DType::kF32
             ? std::optional(node.input(1))
             : std::nullopt;
}

// A code of 0 times an infinite scale is NaN, which would spoil the whole sum.
bool HasFiniteConstants(Value scale) {
  const Values parts = scale.is_constant() ? Values{scale} : scale.producer().inputs();
  return std::ranges::all_of(parts, [](Value part) {
    if (!part.is_constant()) return true;
    const Tensor values = plain::EvaluateConstantInFloat64(part).ConvertedTo(DType::kF32);
    return std::ranges::all_of(values.values<float>(), [](float x) { return std::isfinite(x); });
  });
}

// Gives the scale of x and that of the weights, whose product is `both`.
std::pair<Value, Value> Split(Builder& b, Value both, std::optional<Value> own) {
  const Node& node = both.producer();
  for (const size_t side : {0, 1}) {
    if (own && node.op() == Op(Binary{BinaryKind::kMul}) && AreEqual(node.input(side), *own))
      return {*own, node.input(1 - side)};
  }
  if (own && own->producer().Is<Constant>() &&
      std::isnormal(own->producer().As<Constant>().value.At(0)))
    return {*own, b.Div(both, *own)};
  return {b.ScalarLike(both, 1), both};
}

Outcome ScaleIntegerProducts(const Node& root) {
  if (root.op() != Op(Binary{BinaryKind::kMul})) return NoMatch();
  const size_t side = IntegerProductBehind(root.input(0)) != nullptr ? 0 : 1;
  const Node* layer = IntegerProductBehind(root.input(side));
  if (layer == nullptr) return NoMatch();
  const Value both = root.input(1 - side);
  const Value result = layer->output();
  const int64_t own_axis = both.rank() - (layer->Is<Conv>() ? result.rank() - 1 : 1);
  if (root.output().shape() != result.shape() ||
      both.type().element_count() !=
          (own_axis >= 0 && both.rank() > 0 ? both.shape()[own_axis] : 1))
    return Declined("the scale does not lie along the channels");
  if (!HasFiniteConstants(both)) return Declined("the scale is not finite");

  const Node& to_float = root.input(side).producer();
  return Replace({layer, &to_float, &root}, [=](Builder& b) {
    const Node& x = layer->input(0).producer();
    const Node& weights = layer->input(1).producer();
    const auto [x_scale, rest] = Split(b, both, ScaleOf(x.input(0)));
    const int64_t count = rest.type().element_count();
    Value scale = b.Reshaped(rest, count == 1 ? Shape() : Shape{count});
    if (count > 1 && layer->Is<Conv>()) scale = b.AlongAxis(scale, 0, result.rank());
    return b.Emit(layer->op(), {b.Emit(x.op(), {x.input(0), x_scale, x.input(2)}),
                                b.Emit(weights.op(), {weights.input(0), scale, weights.input(2)})});
  });
}

[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = "ScaleIntegerProducts",
     .description = "moves the scale behind a product of integer codes onto its two factors",
     .run = ApplyEverywhere(ScaleIntegerProducts)});

}  // namespace
}  // namespace netparity
