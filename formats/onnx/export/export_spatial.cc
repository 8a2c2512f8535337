#include "formats/onnx/export/export_spatial.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "kernels/plain/evaluate.h"

namespace netparity::onnx {
namespace {

using Attributes = std::vector<Attribute>;

Attributes WindowAttributes(const Window& window, const Ints& kernel) {
  return {{"kernel_shape", kernel},
          {"strides", window.strides},
          {"dilations", window.dilations},
          {"pads", Pads(window.pads_begin, window.pads_end)}};
}

template <typename AnyConv>
Attributes ConvAttributes(const Emitter& out, const AnyConv& op) {
  Attributes attributes = WindowAttributes(op.window, SpatialExtents(out.node().input(1).shape()));
  attributes.push_back({"group", op.groups});
  return attributes;
}

// The pool's input with its padding made real. ONNX Runtime would fold a Pad back into the pool.
std::string WithRealPadding(Emitter& out, const Pool& op) {
  TensorType type = out.node().input(0).type();
  const std::string filler =
      out.Literal(Tensor::Filled({type.dtype, {}}, op.kind == PoolKind::kMax ? -INFINITY : 0));
  std::string x = out.Input(0);
  for (int64_t axis = 2; axis < type.rank(); ++axis) {
    const int64_t before = op.window.pads_begin[axis - 2];
    const int64_t after = op.window.pads_end[axis - 2];
    const auto border = [&](int64_t width) {
      Shape shape = type.shape;
      shape[axis] = width;
      return out.Part("Expand", {filler, out.Literal(shape)});
    };
    Names parts = {x};
    if (before > 0) parts.insert(parts.begin(), border(before));
    if (after > 0) parts.push_back(border(after));
    if (parts.size() > 1) x = out.Part("Concat", parts, {{"axis", axis}});
    type.shape[axis] += before + after;
  }
  return x;
}

// Of each window, the share that lies in the image.
Tensor RealShares(Pool op, TensorType x) {
  op.count_padding = true;
  x.shape[0] = x.shape[1] = 1;
  return plain::Evaluate(op, {Tensor::Filled(x, 1)})[0];
}

}  // namespace

Ints Pads(Ints before, const Ints& after) {
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

void Export(Emitter& out, const Conv& op) {
  out.Result("Conv", out.Inputs(), ConvAttributes(out, op));
}

void Export(Emitter& out, const ConvTranspose& op) {
  Attributes attributes = ConvAttributes(out, op);
  attributes.push_back({"output_padding", op.extension});
  out.Result("ConvTranspose", out.Inputs(), attributes);
}

void Export(Emitter& out, Pool op) {
  const TensorType& x = out.node().input(0).type();
  Window& window = op.window;
  // Runtimes refuse padding as wide as the kernel, even where no window reaches it.
  for (size_t axis = 0; axis < op.kernel.size(); ++axis) {
    const int64_t last =
        window.Position(axis, out.node().output().shape()[axis + 2] - 1, op.kernel[axis] - 1);
    if (window.pads_end[axis] >= op.kernel[axis])
      window.pads_end[axis] = std::max<int64_t>(last + 1 - x.shape[axis + 2], 0);
  }
  const bool pads_itself = std::ranges::equal(window.pads_begin, op.kernel, std::less()) &&
                           std::ranges::equal(window.pads_end, op.kernel, std::less());
  const std::string input = pads_itself ? out.Input(0) : WithRealPadding(out, op);
  const Ints none(op.kernel.size(), 0);
  Attributes attributes = WindowAttributes(
      pads_itself ? window : Window{window.strides, window.dilations, none, none}, op.kernel);
  if (op.kind == PoolKind::kMax) {
    out.Result("MaxPool", {input}, attributes);
    return;
  }
  attributes.push_back({"count_include_pad", int64_t{op.count_padding}});
  if (pads_itself || op.count_padding) {
    out.Result("AveragePool", {input}, attributes);
  } else {
    out.Result("Div",
               {out.Part("AveragePool", {input}, attributes), out.Literal(RealShares(op, x))});
  }
}

}  // namespace netparity::onnx
