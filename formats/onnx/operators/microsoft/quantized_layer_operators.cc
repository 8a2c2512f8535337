// The quantised operators of ONNX Runtime's quantisers and optimisers.

#include <array>

#include "formats/onnx/operators/parts/codes.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

std::string_view FloatType(const Site& site) {
  return site.type.substr(std::string_view("com.microsoft.QLinear").size());
}

Values LowerArithmetic(const Site& site) {
  const Value y = site.b.Apply(FloatType(site) == "Add" ? BinaryKind::kAdd : BinaryKind::kMul,
                               Dequantized(site, InRow(0)), Dequantized(site, InRow(3)));
  return {Requantized(site, y, 6, site.element_type())};
}

Values LowerOfOneTensor(const Site& given) {
  Site site = given;
  // Before opset 18 the axes of a mean were an attribute, as they are here.
  site.opset = site.attributes.Int("opset", 17);
  const bool has_channels_last = site.attributes.Flag("channels_last");
  Value x = Dequantized(site, InRow(0));
  if (has_channels_last) {
    RequireRankAtLeast(x.type(), 3);
    x = WithAxisMoved(site.b, x, x.rank() - 1, 1);
  }
  Value y = AsOperator(site, FloatType(site), {x})[0];
  if (has_channels_last) y = WithAxisMoved(site.b, y, 1, y.rank() - 1);
  return {Requantized(given, y, 3, site.element_type())};
}

Values LowerConcat(const Site& site) {
  std::vector<std::optional<Value>> parts;
  for (size_t first = 2; first < site.data.size(); first += 3)
    parts.emplace_back(Dequantized(site, InRow(first)));
  return {Requantized(site, AsOperator(site, "Concat", parts)[0], 0, DType::kU8)};
}

Values LowerWhere(const Site& site) {
  const Values choices = {Dequantized(site, InRow(1)), Dequantized(site, InRow(4))};
  return {Requantized(site, Where(site.b, site.input(), choices[0], choices[1]), 7,
                      site.element_type(1))};
}

Values LowerGemm(const Site& site) {
  Builder& b = site.b;
  const Value x = Dequantized(site, InRow(0));
  const Value weights = Dequantized(site, InRow(3), site.attributes.Flag("transB") ? 0 : 1);
  std::optional<Value> bias = site.optional_input(6);
  if (bias) {
    const Value scale =
        b.Mul(AlongCodes(b, site.input(1), 0, 1), AlongCodes(b, site.input(4), 0, 1));
    bias = EmitUnfolded(
        b, Dequantize{DType::kI32},
        {b.Expanded(*bias, CommonShape(Types{bias->type(), scale.type()})),
         Times(b, scale, site.attributes.Float("alpha", 1)), b.Filled({DType::kI32, {}}, 0)});
  }
  const Value y = AsOperator(site, "Gemm", {x, weights, bias})[0];
  return {site.optional_input(7) ? Requantized(site, y, 7, site.element_type()) : y};
}

Value PlusBias(const Site& site, Value y, size_t input) {
  return site.optional_input(input) ? site.b.Add(y, site.input(input)) : y;
}

Value Centred(const Site& site, CodeInputs inputs) {
  const DType dtype = site.input(inputs.scale).dtype();
  return site.b.Sub(site.b.Converted(site.input(inputs.codes), dtype),
                    site.b.Converted(ZeroPoint(site, inputs.zero), dtype));
}

// ONNX Runtime's optimiser makes b_scale of any factor of the product. One that varies along its
// last axis but one goes with the rows of the result, and not with those of B.
Value TimesRightCodes(const Site& site, Value x, CodeInputs right) {
  Builder& b = site.b;
  const Value scale = site.input(right.scale);
  if (scale.rank() < 2 || scale.shape()[scale.rank() - 2] == 1)
    return AsOperator(site, "MatMul", {x, Dequantized(site, right, -1)})[0];

  return b.Mul(AsOperator(site, "MatMul", {x, Centred(site, right)})[0], scale);
}

Values LowerIntegerToFloat(const Site& site) {
  // Several values in a_scale are likewise a factor of the result.
  const CodeInputs left = {0, 2, 4};
  const Value scale = site.input(left.scale);
  const Value y = scale.type().element_count() == 1
                      ? TimesRightCodes(site, Dequantized(site, left, -2), {1, 3, 5})
                      : site.b.Mul(TimesRightCodes(site, Centred(site, left), {1, 3, 5}), scale);
  return {PlusBias(site, y, 6)};
}

Values LowerDynamicMatMul(const Site& site) {
  const Value x = site.b.Emit(Dequantize{DType::kU8}, DynamicallyQuantized(site.b, site.input()));
  return {PlusBias(site, TimesRightCodes(site, x, InRow(1)), 4)};
}

Values LowerAttention(const Site& site) {
  return AsOperator(site, "com.microsoft.Attention",
                    {Dequantized(site, {0, 3, 6}), Dequantized(site, {1, 4, 7}), site.input(2),
                     site.optional_input(5), site.optional_input(8)});
}

// The first `length` codes in each of the rows, whose bytes hold them from the low bits on.
Value Unpacked(Builder& b, Value bytes, int64_t bits, int64_t rows, int64_t length) {
  const int64_t count = bytes.type().element_count();
  Require(bytes.dtype() == DType::kI32 && count % rows == 0 && count / rows * 8 / bits >= length,
          "{} does not hold {} rows of {} codes of {} bits", bytes.type(), rows, length, bits);
  // All shapes of a model share one unpacking, if that waits until the codes are packed again.
  Value codes = EmitUnfolded(b, Reshape{{rows, count / rows, 1}}, {bytes});
  if (bits < 8) {
    const Value shifts =
        b.Converted(Times(b, Positions(b, 8 / bits), static_cast<double>(bits)), DType::kI32);
    codes =
        With(b, BinaryKind::kAnd, b.Apply(BinaryKind::kShiftRight, codes, shifts), (1 << bits) - 1);
  }
  return b.Sliced(b.Reshaped(codes, {rows, count / rows * 8 / bits}), 1, 0, length);
}

DType UnsignedType(int64_t bits) {
  if (bits != 2 && bits != 4 && bits != 8)
    FailUnsupported("codes of {} bits are not supported", bits);
  return std::array{DType::kU2, DType::kU4, DType::kU8}.at(bits / 4);
}

Values LowerMatMulNBits(const Site& site) {
  constexpr int64_t kLevelOfInt8 = 4;
  Builder& b = site.b;
  Attributes& attributes = site.attributes;
  const int64_t depth = attributes.RequiredInt("K");
  const int64_t outs = attributes.RequiredInt("N");
  const int64_t bits = attributes.Int("bits", 4);
  const int64_t block = attributes.RequiredInt("block_size");
  const DType type = UnsignedType(bits);
  if (site.optional_input(4)) FailUnsupported("g_idx is not supported");
  Require(depth > 0 && outs > 0 && block > 1, "K, N and block_size must be positive");
  if (attributes.Int("accuracy_level", 0) == kLevelOfInt8) site.host.PermitRounding(block);

  const int64_t blocks = ((depth - 1) / block) + 1;
  const Value codes = Unpacked(b, site.input(1), bits, outs, depth);
  Value zero = b.Filled({DType::kI32, {}}, 1 << (bits - 1));
  if (const std::optional<Value> given = site.optional_input(3))
    zero = IsFloat(given->dtype()) ? b.Reshaped(*given, {outs, blocks})
                                   : Unpacked(b, *given, bits, outs, blocks);
  const Value weights =
      b.Emit(Dequantize{type, block, 1}, {codes, b.Reshaped(site.input(2), {outs, blocks}), zero});
  return {PlusBias(site, b.Emit(Linear{}, {site.input(), weights}), 5)};
}

// Bytes hold their codes along the last axis, as for MatMulNBits. Only the rows that are picked are
// unpacked.
Values LowerGatherBlockQuantized(const Site& site) {
  Builder& b = site.b;
  Attributes& attributes = site.attributes;
  const Value table = site.input(0);
  const int64_t picked = ResolveAxis(attributes.Int("gather_axis", 0), table.rank());
  const int64_t blocked = ResolveAxis(attributes.Int("quantize_axis", 1), table.rank());
  const int64_t block = attributes.Int("block_size", 128);
  const int64_t bits = attributes.Int("bits", 4);
  const bool has_bytes = site.element_type() == DType::kU8;
  const DType type = has_bytes ? UnsignedType(bits) : site.element_type();
  if (picked == blocked || (has_bytes && blocked != table.rank() - 1))
    FailUnsupported("blocks along axis {} are not supported where axis {} is gathered", blocked,
                    picked);
  const auto pick = [&](size_t input) {
    return b.Emit(Gather{picked}, {site.input(input), site.input(1)});
  };
  // The first `length` codes of each row that is picked.
  const auto codes_of = [&](size_t input, int64_t length) {
    const Value rows = pick(input);
    if (!has_bytes) return rows;
    Shape shape = rows.shape();
    shape.back() = length;
    const int64_t count = ElementCount(shape, 0, rows.rank() - 1);
    return count == 0 ? b.Filled({rows.dtype(), shape}, 0)
                      : b.Reshaped(Unpacked(b, rows, bits, count, length), shape);
  };
  const Value scales = pick(2);
  RequireRankAtLeast(scales.type(), 1);
  const Value zeros = site.optional_input(3)
                          ? codes_of(3, scales.shape().back())
                          : b.Filled({DType::kI32, {}}, has_bytes ? 1 << (bits - 1) : 0);
  const Dequantize op = {type, block,
                         blocked < picked ? blocked : blocked + site.input(1).rank() - 1};
  return {
      b.Emit(op, {codes_of(0, has_bytes ? table.shape().back() * 8 / bits : 0), scales, zeros})};
}

}  // namespace

std::span<const Operator> QuantizedLayerOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"com.microsoft.DynamicQuantizeMatMul", 5, LowerDynamicMatMul},
      {"com.microsoft.GatherBlockQuantized", 4, LowerGatherBlockQuantized, 2},
      {"com.microsoft.MatMulIntegerToFloat", 7, LowerIntegerToFloat, 2},
      {"com.microsoft.MatMulNBits", 6, LowerMatMulNBits},
      {"com.microsoft.QAttention", 9, LowerAttention, 2},
      {"com.microsoft.QGemm", 9, LowerGemm},
      {"com.microsoft.QLinearAdd", 8, LowerArithmetic},
      {"com.microsoft.QLinearAveragePool", 5, LowerOfOneTensor},
      {"com.microsoft.QLinearConcat", kMany, LowerConcat},
      {"com.microsoft.QLinearGlobalAveragePool", 5, LowerOfOneTensor},
      {"com.microsoft.QLinearLeakyRelu", 5, LowerOfOneTensor},
      {"com.microsoft.QLinearMul", 8, LowerArithmetic},
      {"com.microsoft.QLinearReduceMean", 5, LowerOfOneTensor},
      {"com.microsoft.QLinearSigmoid", 5, LowerOfOneTensor},
      {"com.microsoft.QLinearSoftmax", 5, LowerOfOneTensor},
      {"com.microsoft.QLinearWhere", 9, LowerWhere},
  });
  return kOperators;
}

}  // namespace netparity::onnx
