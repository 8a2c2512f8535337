// Builds a model layer by layer, so that the code reads like its diagram.
//
//   NetBuilder net;
//   const Layer y = net.Input("data", {batch, 3, 32, 32})
//                       .Conv("conv1", {.channels = 16, .kernel = 3})
//                       .BatchNorm("bn1")
//                       .Relu();
//   Graph graph = net.Finish({y});
//
// Parameters are named and filled as Caffe2's builders do it: layer `y` makes `y_w` and `y_b`,
// biases start at zero, batch norms as the identity, and parameter i (from 0) gets seed i + 1.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "graph/graph.h"

namespace netparity {

enum class WeightFill : std::uint8_t {
  kXavier,  // Uniform, with variance 1 / fan-in.
  kHe,      // Uniform, with variance 2 / fan-in, which a deep net without shortcuts needs.
  kMsra,    // Normal, with variance 2 / fan-out.
};

struct ConvSpec {
  int64_t channels;
  int64_t kernel;
  int64_t stride = 1;
  int64_t pad = 0;
  int64_t groups = 1;
  bool bias = true;
  WeightFill fill = WeightFill::kXavier;
};

struct PoolSpec {
  int64_t kernel;
  int64_t stride = 1;
  int64_t pad = 0;
};

class NetBuilder;

// A value under construction. Each method adds a layer that reads it.
class Layer {
 public:
  Layer Conv(const std::string& name, const ConvSpec& spec) const;
  // Flattens all but the batch axis.
  Layer Fc(const std::string& name, int64_t features, WeightFill fill = WeightFill::kXavier) const;
  Layer BatchNorm(const std::string& name, float epsilon = 1e-5F) const;
  Layer MaxPool(const std::string& name, const PoolSpec& spec) const;
  Layer GlobalAveragePool(const std::string& name) const;
  Layer Lrn(const std::string& name, const netparity::Lrn& lrn) const;
  Layer Plus(const std::string& name, const Layer& other) const;
  // As at inference: it changes nothing.
  Layer Dropout(const std::string& name) const;
  Layer Softmax(const std::string& name) const;
  Layer Relu(const std::string& name) const;
  // These overwrite the layer's name, as an in-place operator does.
  Layer Relu() const { return Relu(name_); }
  Layer Relu6() const;

  // Any other operator, with this value as its first operand.
  Layer Apply(const std::string& name, Op op, const Values& others = {}) const;

  Value value() const { return value_; }
  int64_t channels() const { return value_.shape().at(1); }

 private:
  friend class NetBuilder;
  Layer(NetBuilder& net, Value value, std::string name)
      : net_(&net), value_(value), name_(std::move(name)) {}

  NetBuilder* net_;
  Value value_;
  std::string name_;
};

class NetBuilder {
 public:
  Layer Input(const std::string& name, Shape shape);
  Value Weights(const std::string& name, const Shape& shape, WeightFill fill);
  Value Vector(const std::string& name, int64_t size, float value);

  // Each output goes by its layer's name. The builder is spent afterwards.
  Graph Finish(std::initializer_list<Layer> outputs);

 private:
  friend class Layer;

  Graph graph_;
  uint32_t parameter_count_ = 0;
};

}  // namespace netparity
