// What both Caffe2 and ONNX need that the graph has no one operator for.
#pragma once

#include "graph/builder.h"

namespace netparity {

// The denominator of local response normalisation, before its power.
Value SpellLrnScale(Builder& b, Value x, const Lrn& lrn);

// The inverse of the square root of (variance + epsilon).
Value SpellInverseDeviation(Builder& b, Value variance, float epsilon);

// Softmax over all the axes from `axis` on, taken together.
Value SpellFlattenedSoftmax(Builder& b, Value x, Softmax softmax);

// momentum * running + (1 - momentum) * weight * batch.
Value SpellRunningAverage(Builder& b, Value running, Value batch, float momentum,
                          double weight = 1);

// Merges the axes from `axis` on into one.
Value FlattenFrom(Builder& b, Value x, int64_t axis);

// The axes before `axis` make the rows. It may count from the end, or be the rank.
Value FlattenToMatrix(Builder& b, Value x, int64_t axis);

// Drops axes of extent 1.
Value WithoutAxes(Builder& b, Value x, const Ints& axes);

// An empty order reverses the axes.
Value TransposeOrReverse(Builder& b, Value x, Ints order);

// The shape that a Reshape asks for, where -1 is inferred and, unless `allow_zero`, 0 keeps that
// dimension of `from`.
Shape ResolveReshape(const Shape& from, Shape wanted, bool allow_zero = false);

}  // namespace netparity
