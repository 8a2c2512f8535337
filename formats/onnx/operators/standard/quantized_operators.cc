#include <array>

#include "formats/onnx/operators/parts/codes.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// How the entries of the scale and of the zero point lie along x.
struct Grouping {
  int64_t axis;
  int64_t block;

  explicit Grouping(const Site& site)
      : axis(site.attributes.Int("axis", 1)), block(site.attributes.Int("block_size", 0)) {
    Require(block >= 0, "block_size must not be negative, got {}", block);
    if (site.input(1).type().element_count() == 1) block = 0;
    if (block > 0) axis = ResolveAxis(axis, site.input().rank());
  }

  Value ForEachElement(Builder& b, Value entries, Value x) const {
    if (block == 0 || entries.rank() == 0) return AlongCodes(b, entries, axis, x.rank());
    Shape shape = x.shape();
    shape[axis] = shape[axis] == 0 ? 0 : ((shape[axis] - 1) / block) + 1;
    RequireShape("a blocked scale or zero point", entries.type(), shape);
    return RepeatedInBlocks(b, entries, axis, block, x.shape()[axis]);
  }
};

DType TypeOrElse(const Site& site, std::string_view attribute, DType otherwise) {
  const int64_t type = site.attributes.Int(attribute, 0);
  return type == 0 ? otherwise : ToDType(type);
}

Values LowerQuantize(const Site& site) {
  Builder& b = site.b;
  const Value x = b.Converted(site.input(), DType::kF32);
  const Grouping grouping(site);
  const DType named = TypeOrElse(site, "output_dtype", DType::kU8);
  const DType to = site.optional_input(2) ? site.element_type(2) : named;
  const Value scale = grouping.ForEachElement(b, b.Converted(site.input(1), DType::kF32), x);
  const Value zero = grouping.ForEachElement(b, ZeroPoint(site, 2), x);
  // Runtimes divide in float32 whatever it says.
  site.attributes.HaveNoEffect({"precision"});
  if (IsFloat(to)) {
    const Value steps = b.Div(x, scale);
    return {site.Typed(
        CastTo(site, site.optional_input(2) ? b.Add(steps, zero) : steps, DType::kF32, to), to)};
  }
  site.attributes.HaveNoEffect({"saturate"});
  return {site.Typed(b.Emit(Quantize{to}, {x, scale, zero}), to)};
}

Values LowerDequantize(const Site& site) {
  Builder& b = site.b;
  const Value codes = site.input();
  const Grouping grouping(site);
  const Value scale = b.Converted(site.input(1), DType::kF32);
  const Value zero = ZeroPoint(site, 2);
  const auto spread = [&](Value entries) { return grouping.ForEachElement(b, entries, codes); };
  const auto real = [&] {
    if (IsFloat(codes.dtype()))
      return b.Mul(b.Sub(codes, spread(b.Converted(zero, DType::kF32))), spread(scale));
    if (grouping.block > 1)
      return EmitUnfolded(b, Dequantize{site.element_type(), grouping.block, grouping.axis},
                          {codes, scale, zero});
    return EmitUnfolded(b, Dequantize{site.element_type()}, {codes, spread(scale), spread(zero)});
  };
  const DType to =
      TypeOrElse(site, "output_dtype",
                 site.element_type(1) == DType::kF8E8M0 ? DType::kF32 : site.element_type(1));
  return {site.Typed(CastTo(site, real(), DType::kF32, to), to)};
}

Values LowerDynamicQuantize(const Site& site) {
  const Values parts = DynamicallyQuantized(site.b, site.input());
  return {site.Typed(parts[0], DType::kU8), parts[1], site.Typed(parts[2], DType::kU8, 2)};
}

// Float64 holds every sum exactly, and has fast kernels.
Values LowerIntegerProduct(const Site& site) {
  Builder& b = site.b;
  const bool convolves = site.type == "ConvInteger";
  const auto centred = [&](size_t input, int64_t axis) {
    const Value codes = site.input(input);
    return EmitUnfolded(b, Dequantize{site.element_type(input)},
                        {codes, b.Filled({DType::kF64, {}}, 1),
                         AlongCodes(b, ZeroPoint(site, input + 2), axis, codes.rank())});
  };
  const Values factors = {centred(0, convolves ? 1 : -2), centred(1, convolves ? 0 : -1)};
  const Value sums = AsOperator(site, convolves ? "Conv" : "MatMul", {factors[0], factors[1]})[0];
  return {site.Typed(b.Converted(sums, DType::kI32), DType::kI32)};
}

Values LowerQLinearMatMul(const Site& site) {
  const Value y = AsOperator(site, "MatMul",
                             {Dequantized(site, InRow(0), -2), Dequantized(site, InRow(3), -1)})[0];
  return {Requantized(site, y, 6, site.element_type())};
}

Values LowerQLinearConv(const Site& site) {
  Builder& b = site.b;
  const Value x = Dequantized(site, InRow(0));
  const Value weights = Dequantized(site, InRow(3), 0);
  std::optional<Value> bias = site.optional_input(8);
  if (bias) {
    const Value scale =
        b.Mul(AlongCodes(b, site.input(1), 0, 1), AlongCodes(b, site.input(4), 0, 1));
    bias = EmitUnfolded(b, Dequantize{DType::kI32}, {*bias, scale, b.Filled({DType::kI32, {}}, 0)});
  }
  return {
      Requantized(site, AsOperator(site, "Conv", {x, weights, bias})[0], 6, site.element_type())};
}

}  // namespace

std::span<const Operator> QuantizedOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"ConvInteger", 4, LowerIntegerProduct},
      {"DequantizeLinear", 3, LowerDequantize},
      {"DynamicQuantizeLinear", 1, LowerDynamicQuantize},
      {"MatMulInteger", 4, LowerIntegerProduct},
      {"QLinearConv", 9, LowerQLinearConv},
      {"QLinearMatMul", 8, LowerQLinearMatMul},
      {"QuantizeLinear", 3, LowerQuantize},
      {"com.microsoft.DequantizeLinear", 3, LowerDequantize},
      {"com.microsoft.QuantizeLinear", 3, LowerQuantize},
  });
  return kOperators;
}

}  // namespace netparity::onnx
