#include "formats/onnx/operators/parts/spelling.h"

#include "formats/formulas.h"
#include "graph/error.h"

namespace netparity::onnx {

Value IntList(Builder& b, const Ints& values) {
  return b.Literal(Tensor::Of({std::ssize(values)}, values));
}

Value Positions(Builder& b, int64_t count, int64_t axis, int64_t rank) {
  ElementCount({&count, 1});
  return b.AlongAxis(IntList(b, Iota(count)), axis, rank);
}

Value Table(Builder& b, const TensorType& type,
            const std::function<double(int64_t index)>& element) {
  Tensor table(type);
  DispatchDType(type.dtype, [&]<typename T> {
    for (int64_t index = 0; T& value : table.mutable_values<T>())
      value = static_cast<T>(element(index++));
  });
  return b.Literal(table);
}

Value WithAxis(Builder& b, Value x, int64_t axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + ResolveAxis(axis, x.rank() + 1), 1);
  return b.Reshaped(x, shape);
}

Value Item(Builder& b, Value x, int64_t axis, int64_t index) {
  return WithoutAxes(b, b.Sliced(x, axis, index, 1), {axis});
}

Value Joined(Builder& b, const Values& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : b.Emit(Concat{axis}, parts);
}

Value Stacked(Builder& b, Values items, int64_t axis) {
  Require(!items.empty(), "there is nothing to stack");
  axis = ResolveAxis(axis, items[0].rank() + 1);
  for (Value& item : items) item = WithAxis(b, item, axis);
  return Joined(b, items, axis);
}

Value WithAxisMoved(Builder& b, Value x, int64_t from, int64_t to) {
  Ints order = Iota(x.rank());
  from = ResolveAxis(from, x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + ResolveAxis(to, x.rank()), from);
  return b.Transposed(x, order);
}

Value PaddedAlong(Builder& b, Value x, int64_t axis, int64_t before, int64_t after, double fill) {
  if (before == 0 && after == 0) return x;
  RequireAxis(x.type(), axis);
  Pad pad = {Ints(x.rank(), 0), Ints(x.rank(), 0)};
  pad.before[axis] = before;
  pad.after[axis] = after;
  const Value value = b.ScalarLike(x, fill);
  if (x.type().element_count() > 0) return b.Emit(pad, {x, value});
  return b.Expanded(value, pad.Infer(Types{x.type(), value.type()})[0].shape);
}

Value WithSignBitFlipped(Builder& b, Value x) {
  return b.Apply(BinaryKind::kXor, x, b.Literal(Tensor::Of<int64_t>({}, {INT64_MIN})));
}

Value RmsNormalized(Builder& b, Value x, Value scale, int64_t axis, float epsilon) {
  Ints axes = Iota(x.rank());
  axes.erase(axes.begin(), axes.begin() + ResolveAxis(axis, x.rank()));
  const Value mean = b.Emit(Reduce{ReduceKind::kMean, axes}, {b.Mul(x, x)});
  const Value normal = b.Div(x, b.Apply(UnaryKind::kSqrt, Plus(b, mean, epsilon)));
  const Value y = b.Mul(b.Converted(normal, scale.dtype()), scale);
  RequireShape("the result", y.type(), x.shape());
  return y;
}

}  // namespace netparity::onnx
