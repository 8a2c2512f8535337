#include "graph/testing/graph_picker.h"

#include <cmath>

#include "graph/support/random.h"
#include "graph/testing/property.h"
#include "graph/text/text.h"

namespace netparity::test {
namespace {

PickedLayer WithParameters(GraphPicker& picker, Op op, Value x, const Shape& weights, bool has_bias,
                           bool constant_weights) {
  const auto parameter = [&](const Shape& shape, double limit) {
    return constant_weights ? picker.Constant(shape, -limit, limit)
                            : picker.Parameter(shape, -limit, limit);
  };
  const auto fan_in = static_cast<double>(ElementCount(weights, 1, std::ssize(weights)));
  Values inputs = {x, parameter(weights, std::sqrt(3 / fan_in))};
  if (has_bias) inputs.push_back(parameter({weights[0]}, 1));
  Types types;
  for (const Value input : inputs) types.push_back(input.type());
  const Shape result = InferTypes(op, types)[0].shape;
  return {std::move(op), inputs, result};
}

}  // namespace

Tensor GraphPicker::PickTensor(const Shape& shape, double low, double high) const {
  Random random(PickSeed());
  Tensor tensor(TensorType{DType::kF32, shape});
  const std::span values = tensor.mutable_values<float>();
  for (float& value : values) value = static_cast<float>(random.Uniform(low, high));
  if (!non_finite_ || values.empty() || !PickBool()) return tensor;
  // A run of them fills whole windows and rows.
  const auto special = PickOf<float>({NAN, -INFINITY, INFINITY});
  const std::span from = values.subspan(Pick(0, tensor.size() - 1));
  std::fill_n(from.begin(), std::min(from.size(), PickOf<size_t>({1, 1, 40})), special);
  return tensor;
}

Value GraphPicker::Given(Tensor tensor) {
  const std::string name = "x" + std::to_string(example_.inputs.size());
  const Value input = example_.graph.AddInput(name, tensor.type());
  example_.inputs.emplace(name, std::move(tensor));
  return input;
}

Value GraphPicker::Input(const Shape& shape, double low, double high) {
  return Given(PickTensor(shape, low, high));
}

Value GraphPicker::Constant(const Shape& shape, double low, double high) {
  return builder_.Literal(PickTensor(shape, low, high));
}

Value GraphPicker::Activation(const Shape& shape, double low, double high) {
  const Ints order = PickBool() ? PickPermutation(std::ssize(shape)) : Iota(std::ssize(shape));
  return builder_.Transposed(Input(Permuted(shape, order), low, high), InversePermutation(order));
}

Value GraphPicker::Parameter(const Shape& shape, double low, double high) {
  return Pick(0, 2) < 2 ? Constant(shape, low, high) : Activation(shape, low, high);
}

Example GraphPicker::Finish(const Values& outputs) {
  for (const Value output : outputs) example_.graph.AddOutput(output.name(), output);
  for (const Node& node : example_.graph.nodes()) Note(PrintNode(node));
  return std::move(example_);
}

int64_t PickChannels() { return PickOf<int64_t>({1, 2, 3, 5, 8, 16, 17, 33}); }

Shape PickBroadcastable(const Shape& shape) {
  Shape result(shape.begin() + Pick(0, std::ssize(shape)), shape.end());
  for (int64_t& extent : result) {
    if (PickBool()) extent = 1;
  }
  return result;
}

Unary PickActivation() {
  const auto kind = static_cast<UnaryKind>(Pick(0, std::ssize(EnumNames(UnaryKind{})) - 1));
  const Unary op = {kind, PickOf({0.2F, 0.0F, -0.5F}), PickOf({0.5F, 6.0F})};
  return op.IsActivation() ? op : Unary{UnaryKind::kRelu};
}

PickedWindow PickWindow() {
  PickedWindow picked;
  Window& window = picked.window;
  const auto rank = PickOf<int64_t>({2, 2, 2, 1, 3});
  for (int64_t axis = 0; axis < rank; ++axis) {
    picked.kernel.push_back(Pick(1, rank == 3 ? 3 : 5));
    window.strides.push_back(PickOf<int64_t>({1, 1, 2, 3}));
    window.dilations.push_back(PickOf<int64_t>({1, 1, 1, 2}));
    window.pads_begin.push_back(Pick(0, picked.kernel.back() - 1));
    window.pads_end.push_back(PickBool() ? Pick(0, picked.kernel.back())
                                         : window.pads_begin.back());
    const int64_t least = window.Reach(axis, picked.kernel.back()) - window.pads_begin.back() -
                          window.pads_end.back();
    picked.image.push_back(std::max<int64_t>(least, 1) + Pick(0, rank == 3 ? 4 : 10));
  }
  return picked;
}

Shape ImageShape(int64_t batch, int64_t channels, const Ints& image) {
  Shape shape = {batch, channels};
  shape.insert(shape.end(), image.begin(), image.end());
  return shape;
}

PickedLayer PickConv(GraphPicker& picker, bool constant_weights) {
  const auto [image, kernel, window] = PickWindow();
  const Conv conv{
      .window = window, .groups = PickOf<int64_t>({1, 1, 2, 3, 16}), .has_bias = PickBool()};
  const bool depthwise = conv.groups > 1 && PickBool();
  const int64_t in = depthwise ? 1 : PickChannels();
  const int64_t out = depthwise ? Pick(1, 2) : PickChannels();
  const Value x = picker.Activation(ImageShape(Pick(1, 3), conv.groups * in, image));
  return WithParameters(picker, conv, x, ImageShape(conv.groups * out, in, kernel), conv.has_bias,
                        constant_weights);
}

PickedLayer PickLinear(GraphPicker& picker, bool constant_weights) {
  const Linear linear{.has_bias = PickBool()};
  Shape shape = PickInts(Pick(0, 3), 1, 5);
  shape.push_back(Pick(1, 130));
  const Value x = picker.Activation(shape);
  return WithParameters(picker, linear, x, {Pick(1, 70), shape.back()}, linear.has_bias,
                        constant_weights);
}

}  // namespace netparity::test
