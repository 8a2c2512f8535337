#include "check/live_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "graph/random.h"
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

class Calibrator {
 public:
  Calibrator(Graph& graph, uint64_t seed)
      : graph_(&graph), random_(seed, /*stream=*/0x11FE), depths_(graph.value_id_limit()) {
    for (const Node& node : graph.nodes()) {
      int depth = 0;
      for (const Value input : node.inputs()) depth = std::max(depth, depths_[input.id()]);
      for (const Value y : node.outputs()) depths_[y.id()] = node.is_computed() ? depth + 1 : 0;
    }
  }

  // Chooses the node's parameters from the data that reaches it, and runs it with them.
  Tensors Run(const Node& node, Tensors operands) {
    if (node.output().dtype() == DType::kF32 && node.output().type().element_count() > 0) {
      if (node.Is<Conv>()) CalibrateLayer(node, operands, node.As<Conv>().has_bias, 1);
      if (node.Is<Linear>()) {
        CalibrateLayer(node, operands, node.As<Linear>().has_bias, node.output().rank() - 1);
      }
      if (node.Is<BatchNorm>() || node.Is<BatchNormTraining>()) CalibrateNorm(node, operands);
    }
    // Changing these later would undo the calibration of everything after this node.
    for (const Value input : node.inputs()) settled_.insert(input.id());
    return EvaluateOp(node.op(), operands);
  }

 private:
  bool IsFree(Value value) const {
    return value.producer().Is<Constant>() && !settled_.contains(value.id());
  }

  // Sets element i of operand `index` to element(i), unless it is not ours to change.
  template <typename Element>
  void Set(const Node& node, Tensors& operands, size_t index, const Element& element) {
    if (index >= operands.size() || !IsFree(node.input(index))) return;
    Tensor tensor(operands[index].type());
    int64_t i = 0;
    for (float& value : tensor.mutable_values<float>()) value = static_cast<float>(element(i++));
    graph_->SetConstant(node.input(index).producer(), tensor);
    operands[index] = tensor;
  }

  // Undamped residual branches amplify rounding error from block to block.
  double Damping(Value result) const {
    const Node* sum = SoleReader(result);
    if (sum == nullptr || sum->op() != Op(Binary{BinaryKind::kAdd})) return 1;
    const Value other = sum->input(sum->input(0) == result ? 1 : 0);
    return !other.is_constant() && depths_[other.id()] < depths_[result.id()] ? 0.25 : 1;
  }

  void CalibrateLayer(const Node& node, Tensors& operands, bool has_bias, int64_t axis) {
    const bool sets_bias = has_bias && IsFree(node.input(2));
    Tensors unbiased = operands;
    if (has_bias) unbiased[2] = Tensor::Filled(operands[2].type(), 0);
    const std::vector<Moments> moments = ChannelMoments(EvaluateOp(node.op(), unbiased)[0], axis);

    const Node* reader = SoleReader(node.output());
    const bool feeds_norm = reader != nullptr && reader->Is<BatchNorm>();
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
    const Tensor weights = operands[1];
    const std::span values = weights.values<float>();
    const int64_t row = weights.size() / std::ssize(gains);
    Set(node, operands, 1, [&](int64_t i) { return values[i] * gains[i / row]; });
    if (has_bias) Set(node, operands, 2, [&](int64_t c) { return biases[c]; });
  }

  void CalibrateNorm(const Node& node, Tensors& operands) {
    const std::vector<Moments> moments = ChannelMoments(operands[0], 1);
    const double damping = Damping(node.output());
    Set(node, operands, 1, [&](int64_t /*c*/) {
      // A negative scale catches rewrites that move it across a relu or a maximum.
      const double sign = random_.Uniform(0, 1) < 0.1 ? -1 : 1;
      return sign * damping * random_.Uniform(0.5, 1.5);
    });
    Set(node, operands, 2, [&](int64_t /*c*/) { return damping * random_.Uniform(-0.25, 0.75); });
    Set(node, operands, 3, [&](int64_t c) {
      return moments[c].mean + (moments[c].deviation * random_.Uniform(-0.2, 0.2));
    });
    Set(node, operands, 4,
        [&](int64_t c) { return std::pow(moments[c].deviation * random_.Uniform(0.85, 1.2), 2); });
  }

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
