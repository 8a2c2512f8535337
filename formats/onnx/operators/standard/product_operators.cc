#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/einsum.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

Values LowerMatMul(const Site& site) {
  Builder& b = site.b;
  const Value left = site.input(0);
  const Value right = site.input(1);
  // A vector is a matrix of one row on the left, or one column on the right, for the while.
  const Value product =
      b.Emit(MatMul{}, {left.rank() == 1 ? b.Reshaped(left, {1, left.shape()[0]}) : left,
                        right.rank() == 1 ? b.Reshaped(right, {right.shape()[0], 1}) : right});
  Ints added;
  if (left.rank() == 1) added.push_back(product.rank() - 2);
  if (right.rank() == 1) added.push_back(product.rank() - 1);
  return {WithoutAxes(b, product, added)};
}

Value Scaled(Builder& b, Value x, float factor) {
  if (factor == 1) return x;
  if (!IsFloat(x.dtype())) FailUnsupported("alpha and beta are not supported for integers");
  return b.Mul(x, b.ScalarLike(x, factor));
}

Values LowerGemm(const Site& site) {
  Builder& b = site.b;
  Require(site.input(0).rank() == 2 && site.input(1).rank() == 2, "takes matrices, got {} and {}",
          site.input(0).type(), site.input(1).type());
  const Value x =
      site.attributes.Flag("transA") ? b.Transposed(site.input(0), {1, 0}) : site.input(0);
  const Value weights = site.input(1);
  const bool transposed = site.attributes.Flag("transB");
  const float alpha = site.attributes.Float("alpha", 1);
  const float beta = site.attributes.Float("beta", 1);
  std::optional<Value> addend = beta == 0 ? std::nullopt : site.optional_input(2);
  if (addend) addend = Scaled(b, *addend, beta);

  // The weights are never transposed here, since that would copy them.
  const bool is_linear = transposed && IsFloat(x.dtype());
  if (is_linear && alpha == 1 && addend && addend->shape() == Shape{weights.shape()[0]}) {
    return {b.Emit(Linear{.has_bias = true}, {x, weights, *addend})};
  }
  const Value product =
      is_linear ? b.Emit(Linear{}, {x, weights})
                : b.Emit(MatMul{}, {x, transposed ? b.Transposed(weights, {1, 0}) : weights});
  const Value y = addend ? b.Add(Scaled(b, product, alpha), *addend) : Scaled(b, product, alpha);
  RequireShape("the product plus C", y.type(), product.shape());
  return {y};
}

Values LowerEinsum(const Site& site) {
  return {SpellEinsum(site.b, site.attributes.String("equation", ""), site.all_inputs())};
}

// Gaussian elimination. Each step brings the largest of a column to the top, and leaves a matrix
// that is smaller by one.
Values LowerDet(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  RequireRankAtLeast(x.type(), 2);
  const Shape batch(x.shape().begin(), x.shape().end() - 2);
  const int64_t count = ElementCount(batch);
  const int64_t order = x.shape().back();
  Require(x.shape()[batch.size()] == order, "takes square matrices, got {}", x.type());
  Value rest = b.Reshaped(x, {count, order, order});
  Value product = b.Filled({x.dtype(), {count, 1, 1}}, 1);
  for (int64_t size = order; size > 0; --size) {
    const Value best = b.Emit(ArgMax{1}, {b.Apply(UnaryKind::kAbs, b.Sliced(rest, 2, 0, 1))});
    const Value top = b.Emit(GatherElements{1}, {rest, b.Expanded(best, {count, 1, size})});
    const Value pivot = b.Sliced(top, 2, 0, 1);
    product = b.Mul(product, Where(b, Is(b, best, 0), pivot, b.Apply(UnaryKind::kNeg, pivot)));
    const Value swapped =
        Where(b, Equal(b, Positions(b, size, 1, 3), best), b.Sliced(rest, 1, 0, 1), rest);
    const Value others = b.Sliced(swapped, 1, 1, size - 1);
    const Value factors =
        b.Div(b.Sliced(others, 2, 0, 1), Where(b, Is(b, pivot, 0), b.ScalarLike(pivot, 1), pivot));
    rest = b.Sliced(b.Sub(others, b.Mul(factors, top)), 2, 1, size - 1);
  }
  return {b.Reshaped(product, batch)};
}

}  // namespace

std::span<const Operator> ProductOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Det", 1, LowerDet},
      {"Einsum", kMany, LowerEinsum},
      {"Gemm", 3, LowerGemm},
      {"MatMul", 2, LowerMatMul},
  });
  return kOperators;
}

}  // namespace netparity::onnx
