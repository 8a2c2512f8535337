#include "formats/onnx/operators/parts/codes.h"

#include "graph/error.h"

namespace netparity::onnx {

Value EmitUnfolded(Builder& b, Op op, Values operands) {
  return b.Builder::EmitAll(std::move(op), std::move(operands))[0];
}

Value AlongCodes(Builder& b, Value entries, int64_t axis, int64_t rank) {
  if (entries.type().element_count() == 1) return b.Reshaped(entries, {});
  return entries.rank() == 1 ? b.AlongAxis(entries, ResolveAxis(axis, rank), rank) : entries;
}

Value ZeroPoint(const Site& site, size_t input) {
  return site.optional_input(input) ? site.input(input) : site.b.Filled({DType::kI32, {}}, 0);
}

Value Dequantized(const Site& site, CodeInputs inputs, int64_t axis) {
  Builder& b = site.b;
  const Value codes = site.input(inputs.codes);
  return EmitUnfolded(b, Dequantize{site.element_type(inputs.codes)},
                      {codes, AlongCodes(b, site.input(inputs.scale), axis, codes.rank()),
                       AlongCodes(b, ZeroPoint(site, inputs.zero), axis, codes.rank())});
}

Value Requantized(const Site& site, Value x, size_t scale, DType otherwise) {
  Builder& b = site.b;
  const DType to = site.optional_input(scale + 1) ? site.element_type(scale + 1) : otherwise;
  return site.Typed(b.Emit(Quantize{to}, {x, AlongCodes(b, site.input(scale), -2, x.rank()),
                                          AlongCodes(b, ZeroPoint(site, scale + 1), -2, x.rank())}),
                    to);
}

Values DynamicallyQuantized(Builder& b, Value x) {
  const Values range = b.EmitAll(DynamicRange{}, {x});
  return {b.Emit(Quantize{DType::kU8}, {x, range[0], range[1]}), range[0], range[1]};
}

Values AsOperator(const Site& site, std::string_view type,
                  const std::vector<std::optional<Value>>& operands) {
  Site other = site;
  other.type = type;
  other.data.clear();
  for (const std::optional<Value>& operand : operands)
    other.data.push_back(operand ? Datum::Of(*operand) : Datum());
  return FindOperator(type)->lower(other);
}

}  // namespace netparity::onnx
