#include <utility>

#include "check/generator/draft.h"

namespace netparity {
namespace {

Value SpelledRmsNorm(Draft& d, Value x) {
  const Value mean =
      d.Emit(Reduce{ReduceKind::kMean, {d.OneIn(10) ? 0 : x.rank() - 1}}, {d.Mul(x, x)});
  const Value y =
      d.Div(x, d.Apply(UnaryKind::kSqrt, d.Add(mean, d.Scalar(d.PickOf({1e-5, 1e-2})))));
  return d.OneIn(4) ? y : d.Mul(y, d.Parameter({x.shape().back()}));
}

Value SpelledRotation(Draft& d, Value x) {
  const int64_t last = x.rank() - 1;
  const int64_t width = x.shape().back();
  Values halves = {d.Apply(UnaryKind::kNeg, d.Sliced(x, last, width / 2, width - (width / 2))),
                   d.Sliced(x, last, 0, width / 2)};
  if (d.OneIn(8)) std::swap(halves[0], halves[1]);
  const Shape table = {x.shape()[last - 1], d.OneIn(8) ? 1 : width};
  return d.Add(d.Mul(x, d.Parameter(table)),
               d.Mul(d.Emit(Concat{last}, halves), d.Parameter(table)));
}

// With a past, and with heads that are repeated or, as a near miss, tiled.
Value CachedAttention(Draft& d, Value q) {
  if (q.rank() != 4) q = d.NewInput({d.Pick(1, 2), d.Pick(1, 4), d.Pick(1, 3), d.Pick(1, 9)});
  const Shape& shape = q.shape();
  const int64_t copies = shape[1] % 2 == 0 && !d.OneIn(4) ? 2 : 1;
  const int64_t past = d.Pick(0, 3);
  const auto heads = [&] {
    const Shape latest = {shape[0], shape[1] / copies, shape[2], shape[3]};
    const Value all =
        d.Emit(Concat{2}, {d.NewInput({latest[0], latest[1], past, latest[3]}), d.Like(latest)});
    return d.OneIn(8) ? d.Emit(Concat{1}, Values(copies, all)) : RepeatHeads(d, all, shape[1]);
  };
  Value scores = d.Emit(MatMul{}, {q, d.Transposed(heads(), MatrixTransposeOrder(4))});
  if (d.OneIn(2)) scores = d.Add(scores, d.Like({shape[2], past + shape[2]}));
  return d.Emit(MatMul{}, {d.Emit(Softmax{3}, {scores}), heads()});
}

// As a near miss, it takes the last column.
Value LastRow(Draft& d, Value x) {
  if (d.OneIn(2)) x = SpelledRmsNorm(d, x);
  const Value y = d.Emit(MatMul{}, {x, d.Parameter({x.shape().back(), d.Pick(1, 20)})});
  const int64_t axis = y.rank() - (d.OneIn(8) ? 1 : 2);
  return d.Sliced(y, axis, y.shape()[axis] - 1, 1);
}

}  // namespace

Value DecoderMotif(Draft& d, Value x) {
  if (x.rank() < 2) x = d.NewInput({d.Pick(1, 3), 2 * d.Pick(1, 9)});
  return d.PickOf<Motif>({SpelledRmsNorm, SpelledRotation, CachedAttention, LastRow})(d, x);
}

}  // namespace netparity
