#include "check/data/live_weights.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_set>

#include "graph/support/random.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

struct Moments {
  double mean = 0;
  double deviation = 1;
};

// For each index along `axis`. With too few samples for that, all get those of the whole tensor.
std::vector<Moments> ChannelMoments(const Tensor& x, int64_t axis) {
  constexpr int64_t kLeastSamples = 16;
  const int64_t channels = x.shape()[axis];
  const int64_t inner = ElementCount(x.shape(), axis + 1, x.type().rank());
  const int64_t groups = x.size() >= kLeastSamples * channels ? channels : 1;
  std::vector<double> sums(groups);
  std::vector<double> squares(groups);
  const std::span values = x.values<float>();
  for (int64_t run = 0; run * inner < x.size(); ++run) {
    for (const double value : values.subspan(run * inner, inner)) {
      sums[run % groups] += value;
      squares[run % groups] += value * value;
    }
  }
  const double samples = static_cast<double>(x.size()) / static_cast<double>(groups);
  std::vector<Moments> moments(channels);
  for (int64_t c = 0; c < channels; ++c) {
    const double mean = sums[c % groups] / samples;
    const double square = squares[c % groups] / samples;
    // Scaling up a channel that hardly varies would scale up its rounding error.
    const double variance = std::max(square - (mean * mean), 0.1 * square);
    if (std::isnormal(variance)) moments[c] = {mean, std::sqrt(variance)};
  }
  return moments;
}

const Node* SoleReader(Value value) {
  return value.readers().size() == 1 ? value.readers()[0] : nullptr;
}

// A node that multiplies by weights, and where its output channels lie.
struct LayerShape {
  bool has_bias;
  int64_t result_axis;
  // Of element i of the weights.
  std::function<int64_t(int64_t)> channel_of;
};

std::optional<LayerShape> AsLayer(const Node& node) {
  if (!IsOneOf<Conv, ConvTranspose, Linear, MatMul>(node.op())) return std::nullopt;
  const Shape& weights = node.input(1).shape();
  const int64_t last = node.output().rank() - 1;
  const int64_t row = ElementCount(weights, 1, std::ssize(weights));
  const auto by_row = [row](int64_t i) { return i / row; };
  if (node.Is<Conv>()) return LayerShape{node.As<Conv>().has_bias, 1, by_row};
  if (node.Is<Linear>()) return LayerShape{node.As<Linear>().has_bias, last, by_row};
  if (node.Is<MatMul>()) {
    if (!node.input(1).is_constant() || node.As<MatMul>().transpose_b) return std::nullopt;
    return LayerShape{false, last, [columns = weights.back()](int64_t i) { return i % columns; }};
  }
  const auto& conv = node.As<ConvTranspose>();
  return LayerShape{conv.has_bias, 1,
                    [=, in = weights[0] / conv.groups, out = weights[1]](int64_t i) {
                      return (i / row / in * out) + (i % row / (row / out));
                    }};
}

class Calibrator {
 public:
  Calibrator(Graph& graph, uint64_t seed)
      : graph_(&graph), random_(seed, /*stream=*/0x11FE), depths_(graph.value_id_limit()) {
    for (const Node& node : graph.nodes()) {
      int depth = 0;
      for (const Value input : node.inputs()) depth = std::max(depth, depths_[input.id()]);
      for (const Value y : node.outputs()) depths_[y.id()] = node.is_computed() ? depth + 1 : 0;
    }
    // Exporters merge equal tensors, so an untrained file's one vector of ones may serve as many
    // scales and variances. No one layer's statistics suit it, and it must stay positive.
    for (const Node& node : graph.nodes()) {
      if (!node.Is<BatchNorm>() || node.output().dtype() != DType::kF32) continue;
      if (IsShared(node.input(4))) SetUniform(node.input(4), 0.5, 1.5);
      if (IsShared(node.input(3))) SetUniform(node.input(3), -0.3, 0.3);
    }
  }

  // Chooses the node's parameters from the data that reaches it, and runs it with them.
  Tensors Run(const Node& node, Tensors operands) {
    if (node.output().dtype() == DType::kF32 && node.output().type().element_count() > 0)
      Calibrate(node, operands);
    for (size_t i = 0; i < operands.size(); ++i) {
      // Changing it later would undo the calibration of everything after this node.
      settled_.insert(node.input(i).id());
      if (node.input(i).producer().Is<Constant>()) operands[i] = EvaluateConstant(node.input(i));
    }
    return EvaluateOp(node.op(), operands);
  }

 private:
  bool IsFree(Value value) const {
    return value.producer().Is<Constant>() && !settled_.contains(value.id());
  }
  static bool IsShared(Value value) { return value.readers().size() > 1; }

  // Sets element i to element(i), unless the value is not ours to change.
  template <typename Element>
  void Set(Value parameter, const Element& element) {
    if (!IsFree(parameter)) return;
    Tensor tensor(parameter.type());
    int64_t i = 0;
    for (float& value : tensor.mutable_values<float>()) value = static_cast<float>(element(i++));
    graph_->SetConstant(parameter.producer(), tensor);
    settled_.insert(parameter.id());
  }

  void SetUniform(Value parameter, double low, double high) {
    Set(parameter, [&](int64_t /*i*/) { return random_.Uniform(low, high); });
  }

  void Calibrate(const Node& node, const Tensors& operands) {
    if (const std::optional<LayerShape> layer = AsLayer(node))
      CalibrateLayer(node, operands, *layer);
    if (IsOneOf<BatchNorm, BatchNormTraining, GroupNorm, LayerNorm>(node.op()))
      CalibrateNorm(node, operands[0]);
    if (node.Is<Binary>()) {
      CalibrateVector(node, node.input(0), node.input(1));
      CalibrateVector(node, node.input(1), node.input(0));
    }
  }

  // Undamped residual branches amplify rounding error from block to block.
  double Damping(Value result) const {
    const Node* sum = SoleReader(result);
    if (sum == nullptr || sum->op() != Op(Binary{BinaryKind::kAdd})) return 1;
    const Value other = sum->input(sum->input(0) == result ? 1 : 0);
    return !other.is_constant() && depths_[other.id()] < depths_[result.id()] ? kDamped : 1;
  }

  void CalibrateLayer(const Node& node, Tensors operands, const LayerShape& layer) {
    if (layer.has_bias) operands[2] = Tensor::Filled(operands[2].type(), 0);
    const std::vector<Moments> moments =
        ChannelMoments(EvaluateOp(node.op(), operands)[0], layer.result_axis);
    if (layer.has_bias && IsShared(node.input(2))) SetUniform(node.input(2), -0.25, 0.75);
    const bool sets_bias = layer.has_bias && IsFree(node.input(2));

    const Node* reader = SoleReader(node.output());
    const bool feeds_norm = reader != nullptr && reader->Is<BatchNorm>() &&
                            IsFree(reader->input(3)) && IsFree(reader->input(4));
    // Most of a relu's inputs should be positive, or little gets through a deep net.
    const double centre = reader != nullptr && reader->Is<Unary>() ? 1 : 0;
    std::vector<double> gains;
    std::vector<double> biases;
    for (const auto [mean, deviation] : moments) {
      // A batch norm's epsilon shows only against a small variance.
      double spread = feeds_norm ? std::pow(0.03, random_.Uniform(0, 1)) : Damping(node.output());
      const double size = sets_bias || feeds_norm ? deviation : std::hypot(mean, deviation);
      if (!IsFree(node.input(1))) spread = size;
      gains.push_back(spread / size);
      biases.push_back((spread * (centre + random_.Uniform(-0.5, 0.5))) - (gains.back() * mean));
    }
    const std::span weights = operands[1].values<float>();
    Set(node.input(1), [&](int64_t i) { return weights[i] * gains[layer.channel_of(i)]; });
    if (sets_bias) Set(node.input(2), [&](int64_t c) { return biases[c]; });
  }

  void CalibrateNorm(const Node& node, const Tensor& x) {
    const double damping = Damping(node.output());
    Set(node.input(1), [&](int64_t /*c*/) {
      // A negative scale catches rewrites that move it across a relu or a maximum.
      const double sign = random_.Uniform(0, 1) < 0.1 ? -1 : 1;
      return sign * damping * random_.Uniform(0.5, 1.5);
    });
    SetUniform(node.input(2), -0.25 * damping, 0.75 * damping);
    if (!node.Is<BatchNorm>()) return;
    const std::vector<Moments> moments = ChannelMoments(x, 1);
    Set(node.input(3), [&](int64_t c) {
      return moments[c].mean + (moments[c].deviation * random_.Uniform(-0.2, 0.2));
    });
    Set(node.input(4),
        [&](int64_t c) { return std::pow(moments[c].deviation * random_.Uniform(0.85, 1.2), 2); });
  }

  // Files spell a matrix product's bias, and a block's layer scale, as arithmetic with a vector.
  // Other vectors, and all scalars, may be masks or parts of a formula.
  void CalibrateVector(const Node& node, Value data, Value vector) {
    const int64_t size = vector.type().element_count();
    if (!IsFree(vector) || size < 2 || std::ranges::count(vector.shape(), size) == 0) return;
    const BinaryKind kind = node.As<Binary>().kind;
    if (kind == BinaryKind::kAdd && AsLayer(data.producer())) SetUniform(vector, -0.5, 0.5);
    const auto is_tiny = [](float value) { return value != 0 && std::abs(value) < 1e-3; };
    const Tensor values = EvaluateConstant(vector);
    if (kind == BinaryKind::kMul && std::ranges::all_of(values.values<float>(), is_tiny))
      SetUniform(vector, 0.5 * kDamped, 1.5 * kDamped);
  }

  static constexpr double kDamped = 0.25;

  Graph* graph_;
  Random random_;
  // The longest path from an input to each value.
  std::vector<int> depths_;
  std::unordered_set<size_t> settled_;
};

}  // namespace

Graph WithLiveWeights(const Graph& graph, const NamedTensors& inputs, uint64_t seed) {
  Graph live = graph.Clone();
  Calibrator calibrator(live, seed);
  EvaluateWith(live, inputs, Precision::kDeclared, [&](const Node& node, const Tensors& operands) {
    return calibrator.Run(node, operands);
  });
  return live;
}

}  // namespace netparity
