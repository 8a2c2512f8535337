// What both differentiation and Caffe2's gradient operators need.
#pragma once

#include <cstdint>

#include "graph/builder.h"

namespace netparity {

// Sums over the axes along which `shape` was broadcast to the gradient's own.
Value SumToShape(Builder& b, Value gradient, const Shape& shape);
// Sums over all axes but one, into a vector.
Value SumToVector(Builder& b, Value gradient, int64_t axis);
// Merges all axes but the last.
Value AsRows(Builder& b, Value x);

Value ConvInputGradient(Builder& b, const Conv& conv, const Shape& input, Value weights,
                        Value gradient);

}  // namespace netparity
