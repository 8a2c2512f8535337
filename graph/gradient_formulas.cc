#include "graph/gradient_formulas.h"

#include <cstdint>

namespace netparity {

Value SumToShape(Builder& b, Value gradient, const Shape& shape) {
  Ints axes;
  const int64_t added = gradient.rank() - std::ssize(shape);
  for (int64_t axis = 0; axis < gradient.rank(); ++axis) {
    if (gradient.shape()[axis] != (axis < added ? 1 : shape[axis - added])) axes.push_back(axis);
  }
  return b.Reshaped(axes.empty() ? gradient : b.Emit(Reduce{ReduceKind::kSum, axes}, {gradient}),
                    shape);
}

Value SumToVector(Builder& b, Value gradient, int64_t axis) {
  Shape shape(gradient.rank() - axis, 1);
  shape[0] = gradient.shape()[axis];
  return b.Reshaped(SumToShape(b, gradient, shape), {shape[0]});
}

Value AsRows(Builder& b, Value x) {
  return b.Reshaped(x, {ElementCount(x.shape(), 0, x.rank() - 1), x.shape().back()});
}

Value ConvInputGradient(Builder& b, const Conv& conv, const Shape& input, Value weights,
                        Value gradient) {
  ConvTranspose transposed = {.window = conv.window, .groups = conv.groups};
  for (size_t axis = 0; axis + 2 < input.size(); ++axis) {
    // The elements at the end that no window reached.
    const int64_t reached =
        conv.window.Position(axis, gradient.shape()[axis + 2] - 1, weights.shape()[axis + 2] - 1) +
        1;
    transposed.extension.push_back(input[axis + 2] + conv.window.pads_end[axis] - reached);
  }
  return b.Emit(transposed, {gradient, weights});
}

}  // namespace netparity
