#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"

namespace netparity::onednn {
namespace {

enum InputIndex : std::uint8_t { kX, kWeights, kStateWeights, kBias, kH, kC };

// The sizes of a layer, and its tensors as oneDNN sees them: one layer, one direction.
struct Sizes {
  explicit Sizes(const Node& node)
      : time(node.input(kX).shape()[0]),
        batch(node.input(kX).shape()[1]),
        in(node.input(kX).shape()[2]),
        hidden(node.output().shape()[2]),
        gates(node.input(kWeights).shape()[0] / hidden),
        biases(node.input(kBias).shape()[0] / hidden) {}

  Desc Sequence(int64_t width) const { return DescribeRowMajor({time, batch, width}); }
  Desc State() const { return DescribeRowMajor({1, 1, batch, hidden}); }
  Desc Bias() const { return DescribeRowMajor({1, 1, biases, hidden}); }
  Desc AnyWeights(int64_t width) const { return DescribeAny({1, 1, width, gates, hidden}); }
  Desc GivenWeights(int64_t width) const {
    return Describe({1, 1, width, gates, hidden}, {{0, 1, 3, 4, 2}});
  }

  int64_t time;
  int64_t batch;
  int64_t in;
  int64_t hidden;
  int64_t gates;
  int64_t biases;
};

// oneDNN's gates lose NaN, so data that may hold any goes through these plain loops.
class CarefulLayer {
 public:
  CarefulLayer(const Sizes& sizes, const Buffers& buffers) : n_(sizes), buffers_(&buffers) {}

  void Run() const {
    for (int64_t sample = 0; sample < n_.batch; ++sample) {
      std::vector<Vector> states;
      for (size_t input = kH; input < buffers_->inputs.size(); ++input)
        states.push_back(Row(input, sample, n_.hidden));
      for (int64_t t = 0; t < n_.time; ++t) {
        const Vector x = Row(kX, (t * n_.batch) + sample, n_.in);
        states = states.size() == 2 ? LstmStep(x, states[0], states[1]) : GruStep(x, states[0]);
        std::ranges::copy(states[0],
                          FloatOutput(*buffers_) + (((t * n_.batch) + sample) * n_.hidden));
      }
      for (size_t i = 0; i < states.size(); ++i)
        std::ranges::copy(states[i], FloatOutput(*buffers_, i + 1) + (sample * n_.hidden));
    }
  }

 private:
  using Vector = std::vector<float>;

  static float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

  Vector Row(size_t input, int64_t row, int64_t width) const {
    const float* start = FloatInput(*buffers_, input) + (row * width);
    return {start, start + width};
  }

  float Dot(size_t weights, int64_t gate, int64_t unit, const Vector& v) const {
    const float* row = FloatInput(*buffers_, weights) + (((gate * n_.hidden) + unit) * v.size());
    return std::inner_product(v.begin(), v.end(), row, 0.0F);
  }

  float Bias(int64_t gate, int64_t unit) const {
    return FloatInput(*buffers_, kBias)[(gate * n_.hidden) + unit];
  }

  float Gate(int64_t gate, int64_t unit, const Vector& x, const Vector& h) const {
    return Dot(kWeights, gate, unit, x) + Dot(kStateWeights, gate, unit, h) + Bias(gate, unit);
  }

  std::vector<Vector> LstmStep(const Vector& x, const Vector& h, Vector c) const {
    Vector next = h;
    for (int64_t u = 0; u < n_.hidden; ++u) {
      c[u] = (Sigmoid(Gate(1, u, x, h)) * c[u]) +
             (Sigmoid(Gate(0, u, x, h)) * std::tanh(Gate(2, u, x, h)));
      next[u] = Sigmoid(Gate(3, u, x, h)) * std::tanh(c[u]);
    }
    return {next, c};
  }

  std::vector<Vector> GruStep(const Vector& x, const Vector& h) const {
    Vector reset = h;
    Vector reset_h = h;
    for (int64_t u = 0; u < n_.hidden; ++u) {
      reset[u] = Sigmoid(Gate(1, u, x, h));
      reset_h[u] *= reset[u];
    }
    Vector next = h;
    for (int64_t u = 0; u < n_.hidden; ++u) {
      const float candidate = n_.biases == 3
                                  ? Gate(2, u, x, reset_h)
                                  : Dot(kWeights, 2, u, x) + Bias(2, u) +
                                        (reset[u] * (Dot(kStateWeights, 2, u, h) + Bias(3, u)));
      const float update = Sigmoid(Gate(0, u, x, h));
      next[u] = (update * h[u]) + ((1 - update) * std::tanh(candidate));
    }
    return {next};
  }

  Sizes n_;
  const Buffers* buffers_;
};

Kernel RecurrentKernel(const dnnl::primitive_desc& description, const Node& node,
                       Operands operands) {
  const Sizes n(node);
  Primitive primitive(description);
  primitive.Input(DNNL_ARG_SRC_LAYER, kX).Input(DNNL_ARG_BIAS, kBias).Input(DNNL_ARG_SRC_ITER, kH);
  primitive.Output(DNNL_ARG_DST_LAYER, 0).Output(DNNL_ARG_DST_ITER, 1);
  if (node.Is<Lstm>()) primitive.Input(DNNL_ARG_SRC_ITER_C, kC).Output(DNNL_ARG_DST_ITER_C, 2);
  for (const auto& [argument, input] : {std::pair(DNNL_ARG_WEIGHTS_LAYER, kWeights),
                                        std::pair(DNNL_ARG_WEIGHTS_ITER, kStateWeights)}) {
    const Desc given = n.GivenWeights(node.input(input).shape()[1]);
    if (const std::optional<Tensor>& constant = operands[input].constant) {
      primitive.Held(argument, Pack(*constant, given, primitive.ArgumentDesc(argument)));
    } else {
      primitive.ReorderedInput(argument, input, given);
    }
  }
  // The careful path reads the weights as they were given, so they stay among the inputs.
  return WithCarefulPath(primitive.ToKernel(RowMajorInputs(node), RowMajorOutputs(node)),
                         [n](const Buffers& buffers) { CarefulLayer(n, buffers).Run(); });
}

constexpr auto kInference = dnnl::prop_kind::forward_inference;
constexpr auto kForwards = dnnl::rnn_direction::unidirectional_left2right;

template <typename Description>
dnnl::primitive_desc DescribeGru(const Sizes& n) {
  return Description(Engine(), kInference, kForwards, n.Sequence(n.in), n.State(),
                     n.AnyWeights(n.in), n.AnyWeights(n.hidden), n.Bias(), n.Sequence(n.hidden),
                     n.State(), Attributes());
}

}  // namespace

Kernel Prepare(const Lstm& /*op*/, const Node& node, Operands operands) {
  const Sizes n(node);
  const dnnl::lstm_forward::primitive_desc description(
      Engine(), kInference, kForwards, n.Sequence(n.in), n.State(), n.State(), n.AnyWeights(n.in),
      n.AnyWeights(n.hidden), n.Bias(), n.Sequence(n.hidden), n.State(), n.State(), Attributes());
  return RecurrentKernel(description, node, operands);
}

Kernel Prepare(const Gru& op, const Node& node, Operands operands) {
  const Sizes n(node);
  return RecurrentKernel(op.reset_after ? DescribeGru<dnnl::lbr_gru_forward::primitive_desc>(n)
                                        : DescribeGru<dnnl::gru_forward::primitive_desc>(n),
                         node, operands);
}

}  // namespace netparity::onednn
