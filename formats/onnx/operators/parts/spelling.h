// Shorthand that many lowerings share.
#pragma once

#include "graph/builder.h"

namespace netparity::onnx {

Value IntList(Builder& b, const Ints& values);
// 0, 1, ..., count - 1 as i64, to broadcast along `axis` of a tensor of that rank.
Value Positions(Builder& b, int64_t count, int64_t axis = 0, int64_t rank = 1);
// Computed in float64, and rounded once.
Value Table(Builder& b, const TensorType& type,
            const std::function<double(int64_t index)>& element);

// With a number in the type of x.
inline Value With(Builder& b, BinaryKind kind, Value x, double number) {
  return b.Apply(kind, x, b.ScalarLike(x, number));
}
inline Value Plus(Builder& b, Value x, double number) {
  return number == 0 ? x : With(b, BinaryKind::kAdd, x, number);
}
inline Value Times(Builder& b, Value x, double number) {
  return number == 1 ? x : With(b, BinaryKind::kMul, x, number);
}
inline Value Clamp(Builder& b, Value x, double least, double most) {
  return With(b, BinaryKind::kMin, With(b, BinaryKind::kMax, x, least), most);
}

inline Value Less(Builder& b, Value x, Value y) {
  return b.Emit(Compare{CompareKind::kLess}, {x, y});
}
inline Value AtMost(Builder& b, Value x, Value y) {
  return b.Emit(Compare{CompareKind::kLessOrEqual}, {x, y});
}
inline Value Equal(Builder& b, Value x, Value y) {
  return b.Emit(Compare{CompareKind::kEqual}, {x, y});
}
inline Value Differ(Builder& b, Value x, Value y) {
  return b.Emit(Compare{CompareKind::kNotEqual}, {x, y});
}
inline Value IsBelow(Builder& b, Value x, double number) {
  return Less(b, x, b.ScalarLike(x, number));
}
inline Value IsAbove(Builder& b, Value x, double number) {
  return Less(b, b.ScalarLike(x, number), x);
}
inline Value Is(Builder& b, Value x, double number) { return Equal(b, x, b.ScalarLike(x, number)); }
inline Value Both(Builder& b, Value x, Value y) { return b.Apply(BinaryKind::kMin, x, y); }
inline Value Either(Builder& b, Value x, Value y) { return b.Apply(BinaryKind::kMax, x, y); }

inline Value Where(Builder& b, Value condition, Value x, Value y) {
  return b.Emit(Select{}, {condition, x, y});
}
inline Value Where(Builder& b, Value condition, Value x, double otherwise) {
  return Where(b, condition, x, b.ScalarLike(x, otherwise));
}

inline Value Flattened(Builder& b, Value x) { return b.Reshaped(x, {x.type().element_count()}); }
// With a new axis of extent 1, which is `axis` of the result.
Value WithAxis(Builder& b, Value x, int64_t axis);
// Element `index` along an axis, without that axis.
Value Item(Builder& b, Value x, int64_t axis, int64_t index);
Value Joined(Builder& b, const Values& parts, int64_t axis);
// Along a new axis.
Value Stacked(Builder& b, Values items, int64_t axis);
// The other axes keep their order.
Value WithAxisMoved(Builder& b, Value x, int64_t from, int64_t to);
Value PaddedAlong(Builder& b, Value x, int64_t axis, int64_t before, int64_t after,
                  double fill = 0);
// The axis stays, with extent 1.
inline Value Along(Builder& b, ReduceKind kind, Value x, int64_t axis) {
  return b.Emit(Reduce{kind, {axis}}, {x});
}

// For i64 that holds the bits of u64: the results are in the same order as signed numbers.
Value WithSignBitFlipped(Builder& b, Value x);

// x / sqrt(mean of its squares from `axis` on + epsilon) * scale.
Value RmsNormalized(Builder& b, Value x, Value scale, int64_t axis, float epsilon);

}  // namespace netparity::onnx
