#include "check/candidates/saturation.h"

#include <algorithm>

#include "graph/analysis/extract.h"
#include "graph/builder.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

// [rows, depth], with the taps of a window outside its channels. Padding holds the zero point.
Tensor Windows(const Conv& op, const Tensor& x, const Shape& weights, const Shape& result,
               int32_t zero) {
  const Shape& image = x.shape();
  Tensor rows(
      TensorType{DType::kI32, {result[0] * result[2] * result[3], ElementCount(weights, 1, 4)}});
  const std::span codes = rows.mutable_values<int32_t>();
  for (int64_t i = 0; i < rows.size(); ++i) {
    const Ints at =
        Coordinates(i, {result[0], result[2], result[3], weights[2], weights[3], weights[1]});
    const int64_t row = op.window.Position(0, at[1], at[3]);
    const int64_t column = op.window.Position(1, at[2], at[4]);
    const bool is_inside = 0 <= row && row < image[2] && 0 <= column && column < image[3];
    codes[i] =
        is_inside
            ? x.values<int32_t>()[(((((at[0] * image[1]) + at[5]) * image[2]) + row) * image[3]) +
                                  column]
            : zero;
  }
  return rows;
}

// [rows, outs], from x [rows, depth] and weights [outs, depth]. Signed codes of x are shifted up.
Tensor LostToSaturation(const Tensor& x, const Tensor& weights, int32_t shift) {
  const int64_t depth = x.shape()[1];
  const int64_t outs = weights.shape()[0];
  Tensor lost(TensorType{DType::kF64, {x.shape()[0], outs}});
  for (int64_t i = 0; double& sum : lost.mutable_values<double>()) {
    const int32_t* a = &x.values<int32_t>()[i / outs * depth];
    const int32_t* b = &weights.values<int32_t>()[i++ % outs * depth];
    int64_t change = 0;
    for (int64_t k = 0; k + 1 < depth; k += 2) {
      const int32_t pair = ((a[k] + shift) * b[k]) + ((a[k + 1] + shift) * b[k + 1]);
      change += std::clamp<int32_t>(pair, INT16_MIN, INT16_MAX) - pair;
    }
    sum = static_cast<double>(change);
  }
  return lost;
}

Tensor ValueOf(Value value, const NamedTensors& inputs) {
  if (value.is_constant()) return EvaluateConstant(value);
  if (value.producer().Is<Input>()) return inputs.at(value.name());
  const Graph part =
      Extract(NodesBehind({value}, [](Value /*value*/) { return false; }), {{"", value}});
  const NamedTensors outputs = Evaluate(part, inputs);
  return outputs.at("");
}

Tensor Transposed(const Tensor& x, const Ints& order) {
  return EvaluateOp(Transpose{order}, {x})[0];
}

}  // namespace

std::optional<Graph> WithSaturation(const Graph& graph, const Node& layer,
                                    const NamedTensors& inputs) {
  const auto* conv = std::get_if<Conv>(&layer.op());
  if (!IsOneOf<Conv, Linear, MatMul>(layer.op()) ||
      layer.input(1).rank() != (conv != nullptr ? 4 : 2) || (conv != nullptr && conv->groups > 1))
    return std::nullopt;
  const Node& x = layer.input(0).producer();
  const Node& weights = layer.input(1).producer();
  if (!x.Is<Dequantize>() || !weights.Is<Dequantize>() ||
      weights.As<Dequantize>().from != DType::kI8 || weights.As<Dequantize>().block > 1 ||
      TraitsOf(x.As<Dequantize>().from).bits != 8 || x.input(1).rank() + x.input(2).rank() > 0 ||
      layer.input(1).type().element_count() == 0)
    return std::nullopt;
  const auto value_of = [&](Value value) { return ValueOf(value, inputs); };
  Tensor rows = value_of(x.input(0));
  Tensor columns = value_of(weights.input(0));
  const Shape result = layer.output().shape();
  if (conv != nullptr) {
    rows = Windows(*conv, rows, columns.shape(), result,
                   static_cast<int32_t>(value_of(x.input(2)).At(0)));
    columns = Transposed(columns, {0, 2, 3, 1}).Reshaped({result[1], rows.shape()[1]});
  } else {
    if (layer.Is<MatMul>()) columns = Transposed(columns, {1, 0});
    rows = rows.Reshaped({rows.size() / columns.shape()[1], columns.shape()[1]});
  }
  Tensor lost = LostToSaturation(rows, columns, x.As<Dequantize>().from == DType::kI8 ? 128 : 0);
  const Tensor scales = value_of(weights.input(1));
  const double x_scale = value_of(x.input(1)).At(0);
  if (std::ranges::count(lost.values<double>(), 0) == lost.size() ||
      (scales.size() > 1 && scales.size() != columns.shape()[0]))
    return std::nullopt;
  for (int64_t i = 0; double& value : lost.mutable_values<double>())
    value *= x_scale * scales.At(i++ % scales.size());
  lost = conv != nullptr
             ? Transposed(lost.Reshaped({result[0], result[2], result[3], result[1]}), {0, 3, 1, 2})
             : lost.Reshaped(result);

  Graph changed = graph.Clone();
  const Value result_there = changed.FindValue(layer.name()).value();
  const Node& twin = result_there.producer();
  ReplaceNode(changed, twin, [&](Builder& b) {
    return Values{b.Add(b.Emit(twin.op(), twin.inputs()),
                        b.Literal(lost.ConvertedTo(layer.output().dtype())))};
  });
  return changed;
}

}  // namespace netparity
