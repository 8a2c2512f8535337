#include "formats/onnx/export/export_choices.h"

namespace netparity::onnx {
namespace {

std::string Unsqueezed(Emitter& out, const std::string& x, int64_t axis) {
  return out.Part("Unsqueeze", {x, out.Literal(Ints{axis})});
}

}  // namespace

void Export(Emitter& out, const TopK& op) {
  const bool is_boolean = out.node().input(0).dtype() == DType::kBool;
  const std::string x =
      is_boolean ? out.Part("Cast", {out.Input(0)}, out.CastTo(DType::kI32)) : out.Input(0);
  const Names results = out.Parts("TopK", {x, out.Literal(Ints{op.count})}, 2,
                                  {{"axis", op.axis}, {"largest", op.ascends ? 0 : 1}});
  out.Result("Identity", {results[1]});
}

// The candidates get scores that fall in their order, and the selected ones are marked.
void Export(Emitter& out, const Suppress& op) {
  const Shape& shape = out.node().output().shape();
  const auto number = [&](float value) { return out.Literal(Tensor::Of({}, {value})); };
  const auto in_float32 = [&](size_t index) {
    return out.Part("Cast", {out.Input(index)}, out.CastTo(DType::kF32));
  };
  const Ints order = Iota(shape[1]);
  const Tensor ranks =
      Tensor::Of({shape[1]}, Ints(order.rbegin(), order.rend())).ConvertedTo(DType::kF32);
  const std::string scores = out.Part("Where", {out.Input(1), out.Literal(ranks), number(-2)});
  const std::string selected =
      out.Part("NonMaxSuppression", {in_float32(0), Unsqueezed(out, scores, 1),
                                     out.Literal(Ints{op.most}), in_float32(2), number(-1)});
  const std::string places = out.Part("Gather", {selected, out.Literal(Ints{0, 2})}, {{"axis", 1}});
  const std::string marks =
      out.Part("Expand", {number(1), out.Part("Shape", {places}, {{"end", 1}})});
  const std::string zeros = out.Part("Expand", {number(0), out.Literal(shape)});
  out.Result("Cast", {out.Part("ScatterND", {zeros, places, marks})}, out.CastTo(DType::kBool));
}

void Export(Emitter& out, const Scatter& op) {
  const std::string reduction(op.kind == ScatterKind::kAssign ? "none" : EnumName(op.kind));
  // Runtimes may share a ScatterND's updates among threads, and rows may repeat.
  const std::string rows = out.Part(
      "Expand", {Unsqueezed(out, out.Input(1), 1), out.Literal(out.node().input(2).shape())});
  out.Result("ScatterElements", {out.Input(0), rows, out.Input(2)}, {{"reduction", reduction}});
}

void Export(Emitter& out, const Blend& /*op*/) {
  const std::string rows = out.Part("Gather", {out.Input(0), out.Input(1)});
  out.Result("Squeeze",
             {out.Part("MatMul", {Unsqueezed(out, out.Input(2), 1), rows}), out.Literal(Ints{1})});
}

void Export(Emitter& out, const RandomDraw& op) {
  const char* type = op.is_normal ? "RandomNormal" : "RandomUniform";
  // The streams of nodes that had no seed lie beyond these.
  if (0 <= op.stream && op.stream < (1 << 24)) {
    out.Result(type, {}, {{"shape", op.shape}, {"seed", static_cast<float>(op.stream)}});
  } else {
    out.Result(type, {}, {{"shape", op.shape}});
  }
}

}  // namespace netparity::onnx
