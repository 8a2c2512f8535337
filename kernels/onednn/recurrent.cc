#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/plain/kernels.h"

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
    if (operands[input].constant) {
      primitive.Held(argument, Pack(operands[input], given, primitive.ArgumentDesc(argument)));
    } else {
      primitive.ReorderedInput(argument, input, given);
    }
  }
  // oneDNN's gates lose NaN. The careful path reads the weights as they were given, so they stay
  // among the inputs.
  return WithCarefulPath(primitive.ToKernel(RowMajorInputs(node), RowMajorOutputs(node)),
                         AsLoop(plain::Prepare(node, operands)));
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
