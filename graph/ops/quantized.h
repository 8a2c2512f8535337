// Real numbers as small integers, called codes: real = (code - zero) * scale. Codes and zero points
// are i32, whatever narrow type they have in a file.
#pragma once

#include "graph/ops/common.h"
#include "graph/ops/elementwise.h"

namespace netparity {

// (x, scale, zero) -> the codes of type `to` that are nearest, with ties to even. NaN gets the
// lowest. The operands broadcast. The quotient is that of float32 in any precision, so that the
// same operands always give the same codes.
struct Quantize {
  static constexpr std::string_view kName = "Quantize";
  DType to = DType::kU8;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Quantize&) const = default;
};

// (x) -> the scale and the zero point with which u8 spans all of x, and 0. It passes over NaN, and
// it too computes in float32.
struct DynamicRange {
  static constexpr std::string_view kName = "DynamicRange";

  void Fields(FieldVisitor& /*visit*/) {}
  static Types Infer(TypeSpan operands);
  bool operator==(const DynamicRange&) const = default;
};

// (codes, scale, zero) -> (codes - zero) * scale. The last two broadcast to the codes, and the zero
// point may be a float.
struct Dequantize {
  static constexpr std::string_view kName = "Dequantize";
  DType from = DType::kU8;
  // Along `axis`, so many codes in a row share one entry of the scale and of the zero point.
  int64_t block = 1;
  int64_t axis = 0;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const Dequantize&) const = default;
};

// (x, scale [], zero []) -> x, quantised and dequantised again.
struct Snap {
  static constexpr std::string_view kName = "Snap";
  DType to = DType::kU8;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const Snap&) const = default;
};

// (x, its scale [] and zero [], codes [out, in, kernel...], their scale [out] and zero [out],
// [bias [out]], operands of the steps...). A Linear or a Conv of x, snapped, with the dequantised
// codes. All its sums can be made in integers.
struct IntegerLayer {
  static constexpr std::string_view kName = "IntegerLayer";
  DType input = DType::kU8;
  DType weights = DType::kI8;
  // Empty for a Linear.
  Ints strides;
  Ints pads_begin;
  Ints pads_end;
  bool has_bias = false;
  // As a layer's post-ops.
  PostOps steps;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const IntegerLayer&) const = default;
};

// (x, codes [out, in], their scale and zero [out, blocks], [bias [out]], operands of the steps...).
// A Linear with the dequantised codes.
struct BlockedLinear {
  static constexpr std::string_view kName = "BlockedLinear";
  DType weights = DType::kU4;
  int64_t block = 32;
  bool has_bias = false;
  PostOps steps;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const BlockedLinear&) const = default;
};

// Each entry of a scale or a zero point `block` times along the axis, up to `extent`.
Value RepeatedInBlocks(Builder& b, Value entries, int64_t axis, int64_t block, int64_t extent);

}  // namespace netparity
