// Softmax(q k * scale + mask) v => Attention, whose kernel never stores the whole matrix of scores.
// The scale may be spread over q, k and their product, as PyTorch's exporters spread it.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "kernels/plain/recipe.h"
#include "rewrite/matching.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

bool IsPlainProduct(Value value) {
  return value.producer().is_computed() && value.producer().op() == Op(MatMul{});
}

// Steps back over Select(w != w, 0, w).
Value BehindNanGuard(Value weights, Nodes& nodes) {
  const Node& select = weights.producer();
  if (!select.Is<Select>() || ScalarOf(select.input(1)) != 0 ||
      select.input(2).type() != weights.type())
    return weights;
  const Node& test = select.input(0).producer();
  if (test.op() != Op(Compare{CompareKind::kNotEqual}) ||
      test.inputs() != Values(2, select.input(2)))
    return weights;
  nodes.insert(nodes.end(), {&test, &select});
  return select.input(2);
}

// Its scalars stay where they are if others read the scaled value too, or if they raise its rank.
Product Unscaled(Value value) {
  Product product = WithoutScalars(value);
  const bool is_free = value.use_count() == 1 && product.factors.size() == 1 &&
                       product.factors[0].type() == value.type();
  return is_free ? product : Product{.factors = {value}};
}

bool IsAllZeros(Value value) {
  if (!value.is_constant()) return false;
  const Tensor values = plain::EvaluateConstantInFloat64(value);
  return values == Tensor::Filled(values.type(), 0);
}

Value ScaleOf(Builder& b, Value like, const std::array<Product, 3>& products) {
  Value scale = b.ScalarLike(like, 1);
  for (const Product& product : products) {
    for (const Value multiplier : product.multipliers)
      scale = b.Mul(scale, b.Reshaped(multiplier, {}));
    for (const Value divisor : product.divisors) scale = b.Div(scale, b.Reshaped(divisor, {}));
  }
  return scale;
}

Outcome RecognizeAttention(const Node& root) {
  if (!IsPlainProduct(root.output())) return NoMatch();
  Nodes nodes = {&root};
  const Node& softmax = BehindNanGuard(root.input(0), nodes).producer();
  if (!softmax.Is<Softmax>() || softmax.As<Softmax>().log || !softmax.is_computed())
    return NoMatch();
  nodes.push_back(&softmax);

  Product scores = Unscaled(softmax.input(0));
  std::optional<Value> mask;
  if (const Node& sum = softmax.input(0).producer(); Is(sum.output(), BinaryKind::kAdd)) {
    const size_t side = IsPlainProduct(Unscaled(sum.input(0)).factors[0]) ? 0 : 1;
    scores = Unscaled(sum.input(side));
    mask = sum.input(1 - side);
    nodes.push_back(&sum);
  }
  if (!IsPlainProduct(scores.factors[0])) return NoMatch();
  const Node& product = scores.factors[0].producer();
  const Product q = Unscaled(product.input(0));
  const Product k = Unscaled(product.input(1));
  const Value v = root.input(1);

  if (softmax.As<Softmax>().axis != softmax.output().rank() - 1)
    return Declined("the softmax is not over the keys");
  if (product.output().type() != softmax.output().type())
    return Declined("the mask is larger than the scores");
  const auto leading = [](Value value) {
    return Shape(value.shape().begin(), value.shape().end() - 2);
  };
  if (leading(product.input(0)) != leading(v) || leading(product.input(1)) != leading(v))
    return Declined("the leading axes broadcast");
  if (!std::isnormal(static_cast<float>(scores.coefficient * q.coefficient * k.coefficient)))
    return Declined("the scale is zero or not finite");
  nodes = Merged({nodes, {&product}, scores.nodes, q.nodes, k.nodes});
  const auto is_inner = [&](Value value) {
    return std::ranges::count(nodes, &value.producer()) > 0;
  };
  if (LeaksInnerValue(nodes) || is_inner(v) || (mask && is_inner(*mask)))
    return Declined("an inner value is used elsewhere");

  if (mask && IsAllZeros(*mask)) mask.reset();
  const Attention op = {.has_mask = mask.has_value(),
                        .nan_to_zero = root.input(0) != softmax.output()};
  return Replace(nodes, [=](Builder& b) {
    Values operands = {q.factors[0], k.factors[0], v, ScaleOf(b, v, {q, k, scores})};
    if (mask) operands.push_back(*mask);
    return b.Emit(op, operands);
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "RecognizeAttention",
                  .description = "makes one node of scaled dot-product attention",
                  .run = ApplyEverywhere(RecognizeAttention)});

}  // namespace
}  // namespace netparity
