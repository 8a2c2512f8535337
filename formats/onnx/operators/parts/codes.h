// What the quantised operators share. Each is spelled as a float operator on dequantised values.
#pragma once

#include "formats/onnx/operators/operators.h"

namespace netparity::onnx {

// Where an operator has the parts of a quantised tensor among its inputs.
struct CodeInputs {
  size_t codes;
  size_t scale;
  size_t zero;
};
inline CodeInputs InRow(size_t first) { return {first, first + 1, first + 2}; }

// Constant codes stay codes, although all their operands are known.
Value EmitUnfolded(Builder& b, Op op, Values operands);

// A scale or a zero point that broadcasts to a tensor of that rank. A vector lies along `axis`,
// which may count from the end.
Value AlongCodes(Builder& b, Value entries, int64_t axis, int64_t rank);
// 0 if the input is left out.
Value ZeroPoint(const Site& site, size_t input);

Value Dequantized(const Site& site, CodeInputs inputs, int64_t axis = 1);
// As output 0, with the scale in that input and the zero point in the next. Without a zero point,
// it has the type `otherwise`.
Value Requantized(const Site& site, Value x, size_t scale, DType otherwise);
// The codes, the scale and the zero point.
Values DynamicallyQuantized(Builder& b, Value x);

// Lowers another operator with the site's attributes, on these operands.
Values AsOperator(const Site& site, std::string_view type,
                  const std::vector<std::optional<Value>>& operands);

}  // namespace netparity::onnx
