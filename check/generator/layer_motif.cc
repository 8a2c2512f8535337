#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "check/generator/draft.h"

namespace netparity {
namespace {

// Equal extents hide mistakes about axes, so they are the most likely.
int64_t PickChannels(Draft& d, int64_t usual) {
  return d.OneIn(3) ? d.PickOf<int64_t>({1, 3, 4, 16, 17}) : std::max<int64_t>(usual, 1);
}

Value Weights(Draft& d, const Shape& shape, int64_t fan_in) {
  const double limit = std::sqrt(2.0 / static_cast<double>(std::max<int64_t>(fan_in, 1)));
  return d.Parameter(shape, -limit, limit);
}

Value Padded(Draft& d, Value x) {
  Pad pad = {Ints(x.rank()), Ints(x.rank())};
  for (int64_t axis = d.OneIn(8) ? 0 : 2; axis < x.rank(); ++axis) {
    pad.before[axis] = d.Pick(0, 1);
    pad.after[axis] = d.Pick(0, 1);
  }
  return d.Emit(pad, {x, d.ScalarLike(x, d.OneIn(4) ? d.PickOf<double>({0.5, -INFINITY}) : 0)});
}

Window PickWindow(Draft& d, const Ints& kernel) {
  Window window;
  const bool is_plain = !d.OneIn(3);
  for (const int64_t size : kernel) {
    window.strides.push_back(is_plain ? 1 : d.Pick(1, 2));
    window.dilations.push_back(is_plain || !d.OneIn(4) ? 1 : 2);
    window.pads_begin.push_back(is_plain ? size / 2 : d.Pick(0, size - 1));
    window.pads_end.push_back(is_plain ? size / 2 : d.Pick(0, size - 1));
  }
  return window;
}

Value Convolved(Draft& d, Value x) {
  if (d.OneIn(5)) x = Padded(d, x);
  const int64_t in = x.shape()[1];
  const int64_t groups = in > 1 && d.OneIn(4) ? d.PickOf({in, std::gcd<int64_t>(in, 2)}) : 1;
  const int64_t out = groups * PickChannels(d, in / groups);
  const Ints kernel(x.rank() - 2, d.PickOf<int64_t>({3, 1, 2}));
  const bool transposed = d.OneIn(5);
  Shape shape(x.rank(), kernel[0]);
  shape[0] = transposed ? in : out;
  shape[1] = (transposed ? out : in) / groups;
  Values operands = {x, Weights(d, shape, in / groups * ElementCount(kernel))};
  const bool has_bias = !d.OneIn(3);
  if (has_bias) operands.push_back(d.Parameter({out}));
  // A graph that was saved after some passes has fused nodes already.
  PostOps post_ops;
  if (d.OneIn(10)) post_ops.steps.emplace_back(PickActivation(d));
  const Window window = PickWindow(d, kernel);
  return transposed ? d.Emit(ConvTranspose{window, {}, groups, has_bias, post_ops}, operands)
                    : d.Emit(Conv{window, groups, has_bias, post_ops}, operands);
}

Value Pooled(Draft& d, Value x) {
  const Ints kernel(x.rank() - 2, d.Pick(2, 3));
  return d.Emit(Pool{d.PickOf({PoolKind::kMax, PoolKind::kAverage}), kernel,
                     d.OneIn(2) ? PickWindow(d, kernel) : Window(), d.OneIn(2)},
                {d.OneIn(3) ? x : Padded(d, x)});
}

Value Multiplied(Draft& d, Value x) {
  if (d.OneIn(4)) {
    Ints order = MatrixTransposeOrder(x.rank());
    if (d.OneIn(4)) std::swap(order.front(), order.back());
    x = d.Emit(Transpose{order}, {x});
  }
  const int64_t in = x.shape().back();
  const int64_t out = PickChannels(d, in);
  if (d.OneIn(3))
    return d.Emit(Linear{.has_bias = true}, {x, Weights(d, {out, in}, in), d.Parameter({out})});
  if (!d.OneIn(4)) return d.Emit(MatMul{}, {x, Weights(d, {in, out}, in)});
  const Value other = d.Emit(Transpose{MatrixTransposeOrder(x.rank())}, {d.Like(x.shape())});
  return d.Emit(MatMul{}, {x, other});
}

Value Normalized(Draft& d, Value x) {
  const Shape channels = {x.shape()[1]};
  const Value scale = d.Parameter(channels, -1.5, 1.5);
  const Value shift = d.Parameter(channels);
  if (d.OneIn(12)) return d.Emit(BatchNormTraining{1e-3F}, {x, scale, shift});
  if (d.OneIn(24))
    return d.Emit(BatchNorm{0},
                  {x, scale, shift, d.Parameter(channels), d.Filled(scale.type(), 0)});
  return d.Emit(BatchNorm{d.PickOf({1e-5F, 1e-3F, 0.1F})},
                {x, scale, shift, d.Parameter(channels), d.Parameter(channels, 0.2, 2)});
}

// A vector along the channels, along the last axis or along any other; or a scalar.
Shape PickVectorShape(Draft& d, Value x) {
  if (d.OneIn(5)) return Shape(d.OneIn(3) ? x.rank() + 1 : 0, 1);
  const int64_t axis = d.PickOf<int64_t>({1, x.rank() - 1, d.Pick(0, x.rank() - 1)});
  Shape shape(x.rank() - axis, 1);
  shape[0] = x.shape()[axis];
  return shape;
}

Value Combined(Draft& d, Value x, BinaryKind kind, Value other) {
  return kind != BinaryKind::kDiv && d.OneIn(2) ? d.Apply(kind, other, x) : d.Apply(kind, x, other);
}

Value WithTail(Draft& d, Value x) {
  using enum BinaryKind;
  switch (d.Pick(0, 8)) {
    case 0:
    case 1:
      return d.Emit(PickActivation(d), {x});
    case 2:
    case 3:
      return Normalized(d, x);
    case 4:
    case 5:
      return Combined(d, x, kAdd, d.Like(d.OneIn(5) ? PickVectorShape(d, x) : x.shape()));
    case 6:
      return Combined(d, x, d.PickOf({kMul, kSub, kMax}), d.Like(x.shape()));
    case 7:
      return Combined(d, x, d.PickOf({kMul, kAdd, kSub}),
                      d.Parameter(PickVectorShape(d, x), -2, 2));
    default:
      return Combined(d, x, kDiv,
                      d.Parameter(d.OneIn(2) ? x.shape() : PickVectorShape(d, x), 0.5, 2));
  }
}

}  // namespace

Value LayerMotif(Draft& d, Value x) {
  if (x.rank() < 2) return x;
  if (x.rank() < 3 || x.rank() > 5 || d.OneIn(4)) {
    x = Multiplied(d, x);
  } else {
    x = d.OneIn(6) ? Pooled(d, x) : Convolved(d, x);
  }
  for (int64_t tails = d.Pick(0, 3); tails > 0; --tails) x = WithTail(d, x);
  return x;
}

}  // namespace netparity
