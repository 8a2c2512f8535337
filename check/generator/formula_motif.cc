#include <array>
#include <cstdint>
#include <numbers>
#include <utility>

#include "check/generator/draft.h"

namespace netparity {
namespace {

// The number, or now and then a near miss.
Value About(Draft& d, double number) { return d.Scalar(d.OneIn(16) ? number * 1.001 : number); }

Value Times(Draft& d, Value a, Value b) { return d.OneIn(2) ? d.Mul(b, a) : d.Mul(a, b); }

// The product of the three, bracketed in any way.
Value Times(Draft& d, std::array<Value, 3> factors) {
  std::swap(factors[2], factors.at(d.Pick(0, 2)));
  return Times(d, Times(d, factors[0], factors[1]), factors[2]);
}

Value SpelledGelu(Draft& d, Value x) {
  const auto curve = [&] {
    if (!d.OneIn(2)) return d.Apply(UnaryKind::kErf, d.Div(x, About(d, std::numbers::sqrt2)));
    const Value cube =
        d.OneIn(2) ? d.Mul(x, d.Mul(x, x)) : d.Apply(BinaryKind::kPow, x, d.Scalar(3));
    const Value sum = d.Add(x, Times(d, cube, About(d, 0.044715)));
    return d.Apply(UnaryKind::kTanh,
                   Times(d, sum, About(d, std::numbers::sqrt2 * std::numbers::inv_sqrtpi)));
  }();
  return Times(d, {x, d.Add(curve, About(d, 1)), About(d, 0.5)});
}

Value SpelledSilu(Draft& d, Value x) {
  return Times(d, x, d.Apply(UnaryKind::kSigmoid, d.OneIn(6) ? d.Like(x.shape()) : x));
}

Value SpelledHardSwish(Draft& d, Value x) {
  if (!d.OneIn(2))
    return Times(d, x,
                 d.Emit(Unary{UnaryKind::kHardSigmoid, d.OneIn(6) ? 0.2F : 1.0F / 6, 0.5F}, {x}));
  const Value product = Times(d, x, d.Emit(Unary{UnaryKind::kClip, 0, 6}, {d.Add(x, About(d, 3))}));
  return d.Div(product, About(d, 6));
}

Value SpelledLayerNorm(Draft& d, Value x) {
  const auto mean = [&](Value of) {
    return d.Emit(Reduce{ReduceKind::kMean, {d.OneIn(10) ? 0 : of.rank() - 1}}, {of});
  };
  const Value centred = d.Sub(x, mean(x));
  const Value variance =
      mean(d.OneIn(2) ? d.Mul(centred, centred) : d.Apply(BinaryKind::kPow, centred, d.Scalar(2)));
  const Value deviation =
      d.Apply(UnaryKind::kSqrt, d.Add(variance, d.Scalar(d.PickOf({1e-5, 1e-2}))));
  Value y =
      d.OneIn(4) ? Times(d, centred, d.Div(d.Scalar(1), deviation)) : d.Div(centred, deviation);
  if (!d.OneIn(4)) y = Times(d, y, d.Parameter({x.shape().back()}));
  return d.OneIn(4) ? y : d.Add(y, d.Parameter({x.shape().back()}));
}

Value SpelledAttention(Draft& d, Value q) {
  const int64_t last = q.rank() - 1;
  const Value k = d.Emit(Transpose{MatrixTransposeOrder(q.rank())}, {d.Like(q.shape())});
  const Value v = d.Like(d.OneIn(8) ? Shape(q.shape().end() - 2, q.shape().end()) : q.shape());
  if (d.OneIn(3)) q = Times(d, q, d.Scalar(0.3));
  Value scores = d.Emit(MatMul{}, {q, k});
  if (!d.OneIn(3)) scores = d.Div(scores, d.Scalar(d.PickOf({3.0, -3.0})));
  if (d.OneIn(2)) {
    Shape mask = scores.shape();
    for (int64_t& extent : mask) extent = d.OneIn(2) ? 1 : extent;
    scores = d.Add(scores, d.Like(mask));
  }
  Value weights = d.Emit(Softmax{d.OneIn(8) ? last - 1 : scores.rank() - 1}, {scores});
  if (d.OneIn(3)) {
    const Value is_nan = d.Emit(Compare{CompareKind::kNotEqual}, {weights, weights});
    weights = d.Emit(Select{}, {is_nan, d.Scalar(0), weights});
  }
  return d.Emit(MatMul{}, {weights, v});
}

}  // namespace

Value FormulaMotif(Draft& d, Value x) {
  if (x.rank() < 2) return x;
  return d.PickOf<Motif>(
      {SpelledSilu, SpelledHardSwish, SpelledGelu, SpelledLayerNorm, SpelledAttention})(d, x);
}

}  // namespace netparity
