#include "formats/onnx/export/export_types.h"

namespace netparity::onnx {

void Export(Emitter& out, const Confine& op) {
  const DType wide = out.node().output().dtype();
  std::string x = out.Input(0);
  const DTypeTraits& type = TraitsOf(op.to);
  if (type.bits == 16 && op.saturates) {
    const auto end = [&](long double value) {
      return out.Literal(Tensor::Filled({wide, {}}, static_cast<double>(value)));
    };
    x = out.Part("Clip", {x, end(type.lowest), end(type.highest)});
  }
  out.Result("Cast", {out.Part("Cast", {x}, out.CastTo(op.to, op.saturates))}, out.CastTo(wide));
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
