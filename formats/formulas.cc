#include "formats/formulas.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity {

Value SpellLrnScale(Builder& b, Value x, const Lrn& lrn) {
  // Pooling along the channels sums the window.
  const Shape& shape = x.shape();
  const Value squares =
      b.Reshaped(b.Mul(x, x), {shape[0], 1, shape[1], ElementCount(shape, 2, x.rank())});
  const Pool mean{.kind = PoolKind::kAverage,
                  .kernel = {lrn.size, 1},
                  .window = {.pads_begin = {(lrn.size - 1) / 2, 0}, .pads_end = {lrn.size / 2, 0}},
                  .count_padding = true};
  const Value scaled = b.Mul(b.Emit(mean, {squares}), b.ScalarLike(x, lrn.alpha));
  return b.Reshaped(b.Add(scaled, b.ScalarLike(x, lrn.bias)), shape);
}

Value SpellInverseDeviation(Builder& b, Value variance, float epsilon) {
  const Value deviation =
      b.Apply(UnaryKind::kSqrt, b.Add(variance, b.ScalarLike(variance, epsilon)));
  return b.Div(b.ScalarLike(variance, 1), deviation);
}

Value SpellFlattenedSoftmax(Builder& b, Value x, Softmax softmax) {
  return b.Reshaped(b.Emit(softmax, {FlattenFrom(b, x, softmax.axis)}), x.shape());
}

Value SpellRunningAverage(Builder& b, Value running, Value batch, float momentum, double weight) {
  const Value kept = b.Mul(running, b.ScalarLike(running, momentum));
  return b.Add(kept, b.Mul(batch, b.ScalarLike(batch, (1.0 - momentum) * weight)));
}

Value FlattenFrom(Builder& b, Value x, int64_t axis) {
  Shape shape(x.shape().begin(), x.shape().begin() + axis);
  shape.push_back(ElementCount(x.shape(), axis, x.rank()));
  return b.Reshaped(x, shape);
}

Value FlattenToMatrix(Builder& b, Value x, int64_t axis) {
  if (axis != x.rank()) axis = ResolveAxis(axis, x.rank());
  return b.Reshaped(x, {ElementCount(x.shape(), 0, axis), ElementCount(x.shape(), axis, x.rank())});
}

Value WithoutAxes(Builder& b, Value x, const Ints& axes) {
  Ints kept = Iota(x.rank());
  for (const int64_t axis : axes) std::erase(kept, axis);
  return b.Reshaped(x, Permuted(x.shape(), kept));
}

Value TransposeOrReverse(Builder& b, Value x, Ints order) {
  if (order.empty()) {
    order = Iota(x.rank());
    std::ranges::reverse(order);
  }
  return b.Transposed(x, std::move(order));
}

Shape ResolveReshape(const Shape& from, Shape wanted, bool allow_zero) {
  const std::string problem =
      fmt::format("cannot reshape {} to {}", ToString(from), ToString(wanted));
  for (size_t axis = 0; axis < wanted.size() && !allow_zero; ++axis) {
    if (wanted[axis] != 0) continue;
    Require(axis < from.size(), "{}", problem);
    wanted[axis] = from[axis];
  }
  if (const auto inferred = std::ranges::find(wanted, -1); inferred != wanted.end()) {
    *inferred = 1;
    Require(std::ranges::all_of(wanted, [](int64_t extent) { return extent > 0; }), "{}", problem);
    *inferred = ElementCount(from) / ElementCount(wanted);
  }
  Require(ElementCount(wanted) == ElementCount(from), "{}", problem);
  return wanted;
}

}  // namespace netparity
