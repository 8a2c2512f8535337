#pragma once

#include "graph/op.h"

namespace netparity {

// How many elements the reference holds while it computes an operator, its results among them.
// Padding, unfolded windows and attention's scores can be far larger than any operand or result.
double WorkingElements(const Op& op, TypeSpan operands, TypeSpan results);

// ATen unfolds a whole batch at once, so a convolution takes its samples in groups of about this
// size.
inline constexpr double kMostUnfoldedElements = 32e6;

}  // namespace netparity
