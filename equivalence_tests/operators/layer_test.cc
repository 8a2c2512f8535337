#include "equivalence_tests/operators/fixture.h"

namespace netparity::test {
namespace {

// The layer with up to three post-ops of any kind.
Values EmitWithPostOps(GraphPicker& picker, PickedLayer layer) {
  for (int64_t steps = Pick(0, 3); steps > 0; --steps) {
    if (PickBool()) {
      PostOpsOf(layer.op)->steps.emplace_back(PickActivation());
      continue;
    }
    PostOpsOf(layer.op)->steps.emplace_back(
        Binary{PickOf({BinaryKind::kAdd, BinaryKind::kSub, BinaryKind::kMul, BinaryKind::kDiv,
                       BinaryKind::kMax})});
    const Shape shape = PickBool() ? PickBroadcastable(layer.result) : layer.result;
    layer.inputs.push_back(PickBool() ? picker.Constant(shape, 0.5, 2)
                                      : picker.Activation(shape, 0.5, 2));
  }
  return picker.b().EmitAll(layer.op, layer.inputs);
}

TEST_P(OperatorTest, Attention) {
  ForAllOperands([](GraphPicker& p) {
    const Shape heads = PickInts(Pick(0, 2), 1, 3);
    const auto matrix = [&](int64_t rows, int64_t columns) {
      Shape shape = heads;
      shape.push_back(rows);
      shape.push_back(columns);
      return shape;
    };
    const int64_t queries = PickOf<int64_t>({1, 7, 16, 33, 70});
    const Ints n = {PickChannels(), PickChannels(), PickChannels()};
    const Attention op = {.has_mask = PickBool(), .nan_to_zero = PickBool()};
    Values operands = {p.Activation(matrix(queries, n[0])), p.Activation(matrix(n[0], n[1])),
                       p.Activation(matrix(n[1], n[2])),
                       p.b().Filled({DType::kF32, {}}, PickOf({0.25, -0.1}))};
    if (op.has_mask) operands.push_back(p.Parameter(PickBroadcastable(matrix(queries, n[1]))));
    return p.b().EmitAll(op, operands);
  });
}

TEST_P(OperatorTest, Conv) {
  ForAllOperands([](GraphPicker& p) { return EmitWithPostOps(p, PickConv(p, false)); }, 300);
}

TEST_P(OperatorTest, ConvTranspose) {
  ForAllOperands(
      [](GraphPicker& p) {
        const auto [image, kernel, window] = PickWindow();
        ConvTranspose op = {
            .window = window, .groups = PickOf<int64_t>({1, 1, 2, 16}), .has_bias = PickBool()};
        Shape shape = {Pick(1, 2), op.groups * PickOf<int64_t>({1, 3, 16})};
        for (size_t axis = 0; axis < kernel.size(); ++axis) {
          op.extension.push_back(Pick(0, window.pads_end[axis] + window.strides[axis] - 1));
          shape.push_back(1 + Pick(0, 4) + window.pads_begin[axis] + window.pads_end[axis]);
        }
        const int64_t out = PickOf<int64_t>({1, 5, 16});
        Values inputs = {p.Activation(shape),
                         p.Parameter(ImageShape(shape[1], out, kernel), -0.3, 0.3)};
        if (op.has_bias) inputs.push_back(p.Parameter({out * op.groups}));
        return EmitWithPostOps(p, {op, inputs, p.b().Emit(op, inputs).shape()});
      },
      200);
}

using BeyondOneDnnTest = BackendTest;

TEST_F(BeyondOneDnnTest, AConvTransposeExtendedByAWholeStride) {
  ForAll(5, [] {
    GraphPicker p;
    const Example example = p.Finish(
        {p.b().Emit(ConvTranspose{.extension = {1}}, {p.Input({1, 2, 3}), p.Constant({2, 2, 2})})});
    ExpectEquivalent(example);
  });
}

TEST_F(BeyondOneDnnTest, AStrideBeyondOneDnnsOffsets) {
  ForAll(2, [] {
    GraphPicker p;
    const Example example = p.Finish(
        {p.b().Emit(Conv{{.strides = {1 << 28}}}, {p.Input({1, 2, 3}), p.Constant({2, 2, 2})})});
    ExpectEquivalent(example);
  });
}

TEST_P(OperatorTest, MorePostOpsThanOneDnnTakes) {
  ForAllOperands(
      [](GraphPicker& p) {
        PickedLayer layer = PickLinear(p, false);
        PostOpsOf(layer.op)->steps.assign(41, Unary{UnaryKind::kNeg});
        return p.b().EmitAll(layer.op, layer.inputs);
      },
      4);
}

TEST_P(OperatorTest, Linear) {
  ForAllOperands([](GraphPicker& p) { return EmitWithPostOps(p, PickLinear(p, false)); }, 200);
}

TEST_P(OperatorTest, MatMul) {
  ForAllOperands(
      [](GraphPicker& p) {
        const Shape batch = PickInts(Pick(0, 3), 1, 3);
        const int64_t inner = PickChannels();
        const auto operand = [&](int64_t rows, int64_t columns) {
          Shape shape = PickBool() ? PickBroadcastable(batch) : batch;
          shape.insert(shape.end(), {rows, columns});
          return shape;
        };
        const Values inputs = {p.Activation(operand(PickChannels(), inner)),
                               p.Parameter(operand(inner, PickChannels()), -0.5, 0.5)};
        return EmitWithPostOps(p, {MatMul{}, inputs, p.b().Emit(MatMul{}, inputs).shape()});
      },
      400);
}

Values EmitRecurrent(GraphPicker& p, const Op& op, int64_t gates, int64_t biases) {
  const int64_t batch = Pick(1, 5);
  const int64_t in = PickChannels();
  const int64_t hidden = PickChannels();
  Values inputs = {p.Activation({Pick(1, 7), batch, in}),
                   p.Parameter({gates * hidden, in}, -0.5, 0.5),
                   p.Parameter({gates * hidden, hidden}, -0.3, 0.3), p.Parameter({biases * hidden}),
                   p.Parameter({batch, hidden})};
  if (std::holds_alternative<Lstm>(op)) inputs.push_back(p.Parameter({batch, hidden}));
  return p.b().EmitAll(op, inputs);
}

TEST_P(OperatorTest, Lstm) {
  ForAllOperands([](GraphPicker& p) { return EmitRecurrent(p, Lstm{}, 4, 4); });
}

TEST_P(OperatorTest, Gru) {
  ForAllOperands([](GraphPicker& p) {
    const Gru op = {PickBool()};
    return EmitRecurrent(p, op, 3, op.reset_after ? 4 : 3);
  });
}

TEST_P(OperatorTest, EmptyBatch) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = p.Activation({0, 3, Pick(2, 5), Pick(2, 5)});
    const Value y = p.b().Emit(Conv{}, {x, p.Parameter({PickChannels(), 3, 1, 1})});
    return p.b().EmitAll(Pool{.kernel = {2, 2}}, {p.b().Emit(PickActivation(), {y})});
  });
}

}  // namespace
}  // namespace netparity::test
