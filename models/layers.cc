#include "models/layers.h"

#include <cmath>

#include "formats/caffe2/random_fills.h"
#include "graph/analysis/verifier.h"
#include "graph/builder.h"
#include "graph/error.h"

namespace netparity {
namespace {

Window SquareWindow(int64_t stride, int64_t pad) {
  return {.strides = {stride, stride}, .pads_begin = {pad, pad}, .pads_end = {pad, pad}};
}

Tensor Filled(const Shape& shape, WeightFill fill, uint32_t seed) {
  if (fill == WeightFill::kXavier) return caffe2::XavierFill(shape, seed);
  if (fill == WeightFill::kMsra) return caffe2::MsraFill(shape, seed);
  const float limit = std::sqrt(6 / static_cast<float>(ElementCount(shape, 1, std::ssize(shape))));
  return caffe2::UniformFill(shape, -limit, limit, seed);
}

}  // namespace

Layer Layer::Conv(const std::string& name, const ConvSpec& spec) const {
  Require(spec.groups >= 1, "{}: groups must be at least 1", name);
  const Shape shape = {spec.channels, channels() / spec.groups, spec.kernel, spec.kernel};
  Values parameters = {net_->Weights(name + "_w", shape, spec.fill)};
  if (spec.bias) parameters.push_back(net_->Vector(name + "_b", spec.channels, 0));
  return Apply(name, netparity::Conv{SquareWindow(spec.stride, spec.pad), spec.groups, spec.bias},
               parameters);
}

Layer Layer::Fc(const std::string& name, int64_t features, WeightFill fill) const {
  const int64_t width = ElementCount(value_.shape(), 1, value_.rank());
  Builder builder(net_->graph_, {.names = {name + ".part"}, .sources = {name}});
  const Layer rows(*net_, builder.Reshaped(value_, {value_.shape()[0], width}), name);
  return rows.Apply(name, Linear{.has_bias = true},
                    {net_->Weights(name + "_w", {features, width}, fill),
                     net_->Vector(name + "_b", features, 0)});
}

Layer Layer::BatchNorm(const std::string& name, float epsilon) const {
  return Apply(
      name, netparity::BatchNorm{epsilon},
      {net_->Vector(name + "_s", channels(), 1), net_->Vector(name + "_b", channels(), 0),
       net_->Vector(name + "_rm", channels(), 0), net_->Vector(name + "_riv", channels(), 1)});
}

Layer Layer::MaxPool(const std::string& name, const PoolSpec& spec) const {
  return Apply(
      name, Pool{PoolKind::kMax, {spec.kernel, spec.kernel}, SquareWindow(spec.stride, spec.pad)});
}

Layer Layer::GlobalAveragePool(const std::string& name) const {
  return Apply(name, Pool{PoolKind::kAverage, SpatialExtents(value_.shape())});
}

Layer Layer::Lrn(const std::string& name, const netparity::Lrn& lrn) const {
  return Apply(name, lrn);
}

Layer Layer::Plus(const std::string& name, const Layer& other) const {
  return Apply(name, Binary{BinaryKind::kAdd}, {other.value_});
}

Layer Layer::Dropout(const std::string& name) const { return Apply(name, Identity{}); }

Layer Layer::Softmax(const std::string& name) const { return Apply(name, netparity::Softmax{1}); }

Layer Layer::Relu(const std::string& name) const { return Apply(name, Unary{UnaryKind::kRelu}); }

Layer Layer::Relu6() const { return Apply(name_, Unary{UnaryKind::kClip, 0, 6}); }

Layer Layer::Apply(const std::string& name, Op op, const Values& others) const {
  Values inputs = {value_};
  inputs.insert(inputs.end(), others.begin(), others.end());
  const Value result = WithContext(name, [&] {
    return net_->graph_.Add(std::move(op), std::move(inputs), {.names = {name}}).output();
  });
  return {*net_, result, name};
}

Layer NetBuilder::Input(const std::string& name, Shape shape) {
  return {*this, graph_.AddInput(name, {DType::kF32, std::move(shape)}), name};
}

Value NetBuilder::Weights(const std::string& name, const Shape& shape, WeightFill fill) {
  return graph_.AddConstant(name, Filled(shape, fill, ++parameter_count_));
}

Value NetBuilder::Vector(const std::string& name, int64_t size, float value) {
  ++parameter_count_;
  return graph_.AddConstant(name, Tensor::Filled({DType::kF32, {size}}, value));
}

Graph NetBuilder::Finish(std::initializer_list<Layer> outputs) {
  for (const Layer& output : outputs) graph_.AddOutput(output.name_, output.value_);
  Verify(graph_);
  return std::move(graph_);
}

}  // namespace netparity
