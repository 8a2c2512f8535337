// The notation of a pattern's nodes, once a variant has been picked.
#pragma once

#include <string_view>

#include "check/generator/onnx/emitter.h"

namespace netparity::onnx_generator {

// Statements are separated by semicolons. `a, b = ...` names results, `@13` needs that opset or a
// later one, and `@..9` that or an earlier one. The last statement gives the pattern's results. T
// is the element type of the operand x.
//
// Op<attributes>(operands)  a node, with attributes as in ONNX's syntax; _ leaves an operand out
// 3, [1,2], 0.5             int64 constants, and a scalar of type T
// int8[2,3](1,2)            a constant in which those values repeat; either part may be left out
// w[2,3], pos[2,3]          random constants of type T, the second of them positive
// ^1                        a scalar of type T that is 1, or nearly
// ~1                        the same, or a tensor that is 1 everywhere, or nearly everywhere
// in[2,3], in bool[], like  a new input; the last has the type and shape of x
// If(c, a, b)               a and b are computed in the branches
// Loop(n, c, first, next)   next reads v and i, and may be followed by the body's condition
// Scan(first, items, next)  next reads v and item
//
// Throws if the draft's opset cannot spell it.
Names EmitPattern(std::string_view text, const Port& x, Draft& draft, Dice& dice, bool is_function);

}  // namespace netparity::onnx_generator
