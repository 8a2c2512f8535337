#include "graph/ops/quantized.h"

#include "graph/builder.h"
#include "graph/error.h"

namespace netparity {
namespace {

void RequireCodeType(DType dtype) {
  Require(IsInteger(dtype) && WideType(dtype) == DType::kI32, "{} is no type for codes", dtype);
}

void RequireCodes(std::string_view role, const TensorType& operand) {
  Require(operand.dtype == DType::kI32, "{} must be i32, got {}", role, operand);
}

Op FloatLayer(const IntegerLayer& op) {
  if (op.strides.empty()) return Linear{op.has_bias, op.steps};
  return Conv{{op.strides, Ints(op.strides.size(), 1), op.pads_begin, op.pads_end},
              1,
              op.has_bias,
              op.steps};
}

template <typename List, typename Item>
List Operands(const Item& x, const Item& weights, std::span<const Item> rest) {
  List operands = {x, weights};
  operands.insert(operands.end(), rest.begin(), rest.end());
  return operands;
}

}  // namespace

void Quantize::Fields(FieldVisitor& visit) { visit("to", to); }

Types Quantize::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 3);
  RequireFloats(operands.first(2));
  RequireCodeType(to);
  RequireCodes("the zero point", operands[2]);
  Require(CommonShape(operands) == operands[0].shape,
          "the scale {} and the zero point {} do not fit {}", operands[1], operands[2],
          operands[0]);
  return {{DType::kI32, operands[0].shape}};
}

Types DynamicRange::Infer(TypeSpan operands) {
  RequireOperandCount(operands, 1);
  RequireFloats(operands);
  return {{operands[0].dtype, {}}, {DType::kI32, {}}};
}

void Dequantize::Fields(FieldVisitor& visit) {
  visit("from", from);
  visit("block", block);
  visit("axis", axis);
}

Types Dequantize::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 3);
  RequireCodeType(from);
  RequireCodes("the codes", operands[0]);
  RequireFloats(operands.subspan(1, operands[2].dtype == DType::kI32 ? 1 : 2));
  Require(block >= 1, "a block holds at least 1 code, got {}", block);
  Shape entries = operands[0].shape;
  if (block > 1) {
    RequireAxis(operands[0], axis);
    entries[axis] = (entries[axis] / block) + (entries[axis] % block > 0 ? 1 : 0);
  }
  for (const TensorType& operand : operands.subspan(1)) {
    Require(block == 1 || operand.rank() == 0 ? BroadcastShapes(operand.shape, entries) == entries
                                              : operand.shape == entries,
            "the scale {} and the zero point {} do not fit {}", operands[1], operands[2],
            ToString(entries));
  }
  return {{operands[1].dtype, operands[0].shape}};
}

Values Dequantize::Decompose(Builder& b, const Values& operands) const {
  const Value codes = operands[0];
  const DType dtype = operands[1].dtype();
  const auto for_each_code = [&](Value entries) {
    return block == 1 ? entries : RepeatedInBlocks(b, entries, axis, block, codes.shape()[axis]);
  };
  return {b.Mul(b.Sub(b.Converted(codes, dtype), for_each_code(b.Converted(operands[2], dtype))),
                for_each_code(operands[1]))};
}

void Snap::Fields(FieldVisitor& visit) { visit("to", to); }

Types Snap::Infer(TypeSpan operands) const {
  Quantize{to}.Infer(operands);
  RequireShape("the scale", operands[1], {});
  RequireShape("the zero point", operands[2], {});
  return {operands[0]};
}

Values Snap::Decompose(Builder& b, const Values& operands) const {
  return {b.Emit(Dequantize{to}, {b.Emit(Quantize{to}, operands), operands[1], operands[2]})};
}

void IntegerLayer::Fields(FieldVisitor& visit) {
  visit("input", input);
  visit("weights", weights);
  visit("strides", strides);
  visit("pads_begin", pads_begin);
  visit("pads_end", pads_end);
  visit("has_bias", has_bias);
  visit("steps", steps);
}

Types IntegerLayer::Infer(TypeSpan operands) const {
  Require(operands.size() >= 6, "takes at least 6 operands, got {}", operands.size());
  Snap{input}.Infer(operands.first(3));
  RequireRankAtLeast(operands[3], 2);
  RequireCodeType(weights);
  RequireCodes("the codes", operands[3]);
  RequireCodes("the zero point", operands[5]);
  for (const size_t i : {4, 5})
    RequireShape("the weights' scale and zero point", operands[i], {operands[3].shape[0]});
  return InferTypes(FloatLayer(*this),
                    Operands<Types>(operands[0], TensorType{operands[4].dtype, operands[3].shape},
                                    operands.subspan(6)));
}

Values IntegerLayer::Decompose(Builder& b, const Values& operands) const {
  const int64_t rank = operands[3].rank();
  const Value x = b.Emit(Snap{input}, {operands[0], operands[1], operands[2]});
  const Value real = b.Emit(Dequantize{weights}, {operands[3], b.AlongAxis(operands[4], 0, rank),
                                                  b.AlongAxis(operands[5], 0, rank)});
  return {b.Emit(FloatLayer(*this), Operands<Values>(x, real, std::span(operands).subspan(6)))};
}

void BlockedLinear::Fields(FieldVisitor& visit) {
  visit("weights", weights);
  visit("block", block);
  visit("has_bias", has_bias);
  visit("steps", steps);
}

Types BlockedLinear::Infer(TypeSpan operands) const {
  Require(operands.size() >= 4, "takes at least 4 operands, got {}", operands.size());
  Require(block > 1 && operands[2].rank() == 2 && operands[3].rank() == 2,
          "needs a scale and a zero point for each block of several codes");
  const TensorType real = Dequantize{weights, block, 1}.Infer(operands.subspan(1, 3))[0];
  return Linear{has_bias, steps}.Infer(Operands<Types>(operands[0], real, operands.subspan(4)));
}

Values BlockedLinear::Decompose(Builder& b, const Values& operands) const {
  const Value real = b.Emit(Dequantize{weights, block, 1}, {operands[1], operands[2], operands[3]});
  return {b.Emit(Linear{has_bias, steps},
                 Operands<Values>(operands[0], real, std::span(operands).subspan(4)))};
}

Value RepeatedInBlocks(Builder& b, Value entries, int64_t axis, int64_t block, int64_t extent) {
  if (entries.rank() == 0 || entries.shape()[axis] == 1) return entries;
  Shape shape = entries.shape();
  const int64_t outer = ElementCount(shape, 0, axis + 1);
  const int64_t inner = ElementCount(shape, axis + 1, entries.rank());
  const Value repeated = b.Expanded(b.Reshaped(entries, {outer, 1, inner}), {outer, block, inner});
  shape[axis] *= block;
  return b.Sliced(b.Reshaped(repeated, shape), axis, 0, extent);
}

}  // namespace netparity
