#include "formats/onnx/export/export_types.h"

#include <cmath>

namespace netparity::onnx {

void Export(Emitter& out, const Confine& op) {
  const DType wide = out.node().output().dtype();
  std::string x = out.Input(0);
  const DTypeTraits& type = TraitsOf(op.to);
  if (op.only_overflows) {
    const auto number = [&](double value) {
      return out.Literal(Tensor::Filled({wide, {}}, value));
    };
    const std::string size = out.Part("Abs", {x});
    const std::string is_past =
        out.Part("And", {out.Part("Less", {number(static_cast<double>(type.highest)), size}),
                         out.Part("Less", {size, number(1e30)})});
    out.Result("Where", {is_past, out.Part("Mul", {x, number(INFINITY)}), x});
    return;
  }
  if (type.bits == 16 && op.saturates) {
    const auto end = [&](long double value) {
      return out.Literal(Tensor::Filled({wide, {}}, static_cast<double>(value)));
    };
    x = out.Part("Clip", {x, end(type.lowest), end(type.highest)});
  }
  out.Result("Cast", {out.Part("Cast", {x}, out.CastTo(op.to, op.saturates))}, out.CastTo(wide));
}

void Export(Emitter& out, const Quantize& op) {
  const Node& node = out.node();
  const auto as = [&](size_t input, DType dtype) {
    return node.input(input).dtype() == dtype
               ? out.Input(input)
               : out.Part("Cast", {out.Input(input)}, out.CastTo(dtype));
  };
  const Names real = {as(0, DType::kF32), as(1, DType::kF32)};
  const DTypeTraits& type = TraitsOf(op.to);
  std::string codes;
  if (node.input(1).rank() + node.input(2).rank() == 0 && (type.bits == 8 || type.bits == 16)) {
    codes = out.Part("QuantizeLinear", {real[0], real[1], as(2, op.to)});
  } else {
    const auto end = [&](long double value) {
      return out.Literal(Tensor::Of({}, {static_cast<float>(value)}));
    };
    const std::string steps = out.Part("Round", {out.Part("Div", real)});
    const std::string sum = out.Part("Add", {steps, as(2, DType::kF32)});
    const std::string lowest = end(type.lowest);
    // NaN becomes the lowest code, which a Clip would not give.
    codes = out.Part("Where", {out.Part("Less", {lowest, sum}),
                               out.Part("Min", {sum, end(type.highest)}), lowest});
  }
  out.Result("Cast", {codes}, out.CastTo(DType::kI32));
}

void Export(Emitter& out, const DynamicRange& /*op*/) {
  const Names parts = out.Parts("DynamicQuantizeLinear",
                                {out.Part("Cast", {out.Input(0)}, out.CastTo(DType::kF32))}, 3);
  out.Result("Cast", {parts[1]}, out.CastTo(out.node().output().dtype()));
  out.Result("Cast", {parts[2]}, out.CastTo(DType::kI32), 1);
}

// ONNX shifts only unsigned integers, and runtimes differ on shifts past the width.
void ExportShift(Emitter& out, bool to_left) {
  const DType dtype = out.node().output().dtype();
  const auto number = [&](double value) { return out.Literal(Tensor::Filled({dtype, {}}, value)); };
  Names operands = out.Inputs();
  const std::string fits =
      out.Part("And", {out.Part("LessOrEqual", {number(0), operands[1]}),
                       out.Part("Less", {operands[1], number(TraitsOf(dtype).bits)})});
  for (std::string& name : operands)
    name = out.Part("Cast", {name}, out.CastTo(dtype == DType::kI32 ? DType::kU32 : DType::kU64));
  const std::string shifted =
      out.Part("BitShift", operands, {{"direction", std::string(to_left ? "LEFT" : "RIGHT")}});
  out.Result("Where", {fits, out.Part("Cast", {shifted}, out.CastTo(dtype)), number(0)});
}

}  // namespace netparity::onnx
