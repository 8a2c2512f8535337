#include <concepts>
#include <cstdint>
#include <variant>

#include "graph/gradient_formulas.h"
#include "rewrite/gradients/tape.h"

namespace netparity {
namespace {

// The node, and what its rule works with.
struct Rules {
  Builder& b;
  Tape& tape;
  Values in;
  Values out;
  Value dy;

  bool operator()(const Conv& op) const {
    tape.Add(in[0], [&] { return ConvInputGradient(b, op, in[0].shape(), in[1], dy); });
    tape.Add(in[1], [&] {
      return b.Emit(ConvWeightGradient{op.window, op.groups, SpatialExtents(in[1].shape())},
                    {in[0], dy});
    });
    if (op.has_bias) tape.Add(in[2], [&] { return SumToVector(b, dy, 1); });
    return true;
  }

  bool operator()(const Pool& op) const {
    tape.Add(in[0], [&] { return b.Emit(PoolGradient{op}, {in[0], dy}); });
    return true;
  }

  bool operator()(const Linear& op) const {
    const Value rows = AsRows(b, dy);
    tape.Add(in[0], [&] { return b.Reshaped(b.Emit(MatMul{}, {rows, in[1]}), in[0].shape()); });
    tape.AddProduct(in[1], rows, AsRows(b, in[0]));
    if (op.has_bias) tape.Add(in[2], [&] { return SumToVector(b, rows, 1); });
    return true;
  }

  bool operator()(const MatMul& /*op*/) const {
    tape.Add(in[0], [&] {
      return SumToShape(b, b.Emit(MatMul{.transpose_b = true}, {dy, in[1]}), in[0].shape());
    });
    if (in[1].rank() == 2) {
      tape.AddProduct(in[1], AsRows(b, in[0]), AsRows(b, dy));
    } else {
      tape.Add(in[1], [&] {
        return SumToShape(b, b.Emit(MatMul{.transpose_a = true}, {in[0], dy}), in[1].shape());
      });
    }
    return true;
  }

  // Fixed statistics get no gradient.
  bool operator()(const BatchNorm& op) const {
    const Value zeros = b.Filled(in[1].type(), 0);
    tape.Add(in[0], [&] { return b.Emit(op, {dy, in[1], zeros, zeros, in[4]}); });
    tape.Add(in[1], [&] {
      return SumToVector(
          b, b.Mul(dy, b.Emit(op, {in[0], b.Filled(in[1].type(), 1), zeros, in[3], in[4]})), 1);
    });
    tape.Add(in[2], [&] { return SumToVector(b, dy, 1); });
    return !tape.Needs(in[3]) && !tape.Needs(in[4]);
  }

  bool operator()(const BatchNormTraining& op) const {
    const Values gradients =
        b.EmitAll(BatchNormGradient{op.epsilon}, {in[0], in[1], out[1], out[2], dy});
    for (size_t i = 0; i < gradients.size(); ++i) tape.Add(in[i], [&] { return gradients[i]; });
    return true;
  }

  bool operator()(const LayerNorm& op) const {
    const int64_t last = dy.rank() - 1;
    const auto mean = [&](Value value) {
      return b.Emit(Reduce{ReduceKind::kMean, {last}}, {value});
    };
    const Value centred = b.Sub(in[0], mean(in[0]));
    const Value deviation = b.Apply(
        UnaryKind::kSqrt, b.Add(mean(b.Mul(centred, centred)), b.ScalarLike(dy, op.epsilon)));
    const Value normal = b.Div(centred, deviation);
    tape.Add(in[0], [&] {
      const Value scaled = b.Mul(dy, in[1]);
      const Value drift = mean(scaled);
      const Value stretch = mean(b.Mul(scaled, normal));
      return b.Div(b.Sub(b.Sub(scaled, drift), b.Mul(normal, stretch)), deviation);
    });
    tape.Add(in[1], [&] { return SumToVector(b, b.Mul(dy, normal), last); });
    tape.Add(in[2], [&] { return SumToVector(b, dy, last); });
    return true;
  }

  bool operator()(const Softmax& op) const {
    const auto sum = [&](Value value) {
      return b.Emit(Reduce{ReduceKind::kSum, {op.axis}}, {value});
    };
    tape.Add(in[0], [&] {
      return op.log ? b.Sub(dy, b.Mul(b.Apply(UnaryKind::kExp, out[0]), sum(dy)))
                    : b.Mul(out[0], b.Sub(dy, sum(b.Mul(dy, out[0]))));
    });
    return true;
  }

  bool operator()(const Reduce& op) const {
    const auto count = static_cast<double>(ElementCount(Permuted(in[0].shape(), op.axes)));
    tape.Add(in[0], [&] {
      return b.Expanded(op.kind == ReduceKind::kMean ? b.Div(dy, b.ScalarLike(dy, count)) : dy,
                        in[0].shape());
    });
    return op.kind == ReduceKind::kSum || op.kind == ReduceKind::kMean;
  }
};

}  // namespace

bool PullBackLayer(Builder& b, Tape& tape, const Node& node, Value dy) {
  const Rules rules = {b, tape, node.inputs(), node.outputs(), dy};
  return std::visit(
      [&]<typename T>(const T& op) {
        if constexpr (std::invocable<Rules, T>) return rules(op);
        return false;
      },
      node.op());
}

bool HasLayerRule(const Op& op) {
  return std::visit([]<typename T>(const T&) { return std::invocable<Rules, T>; }, op);
}

}  // namespace netparity
