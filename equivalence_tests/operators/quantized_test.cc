#include "check/data/inputs.h"
#include "equivalence_tests/operators/fixture.h"

namespace netparity::test {
namespace {

// All that the type has, so that pairs of products would saturate 16 bits.
Value PickCodes(GraphPicker& p, DType type, const Shape& shape) {
  const ValueRange range = {static_cast<double>(TraitsOf(type).lowest),
                            static_cast<double>(TraitsOf(type).highest)};
  return p.b().Literal(RandomTensor({DType::kI32, shape}, range, PickSeed()));
}

// Or those whose pairs just fit 16 bits, or just fail to.
Value PickWeights(GraphPicker& p, DType type, const Shape& shape) {
  if (type != DType::kI8 || PickBool()) return PickCodes(p, type, shape);
  const double most = PickOf({64.0, 65.0, -64.0, -65.0});
  return p.b().Literal(RandomTensor(
      {DType::kI32, shape}, {most > 0 ? most - 2 : most, most > 0 ? most : most + 2}, PickSeed()));
}

// Those that fit 16 bits may be stored in them.
Value PickScales(GraphPicker& p, const Shape& shape, double most) {
  const Tensor scales =
      RandomTensor({DType::kF32, shape}, {Pick(0, 3) == 3 ? -most : most / 2, most}, PickSeed());
  return p.b().Literal(scales.ConvertedTo(PickOf({DType::kF32, DType::kBf16, DType::kF16}))
                           .ConvertedTo(DType::kF32));
}

// Adds their operands.
PostOps PickSteps(GraphPicker& p, const Shape& result, Values& operands) {
  PostOps steps;
  if (PickBool()) {
    steps.steps.emplace_back(Binary{BinaryKind::kAdd});
    operands.push_back(p.Activation(result));
  }
  if (PickBool()) steps.steps.emplace_back(PickActivation());
  if (Pick(0, 3) == 3) {
    steps.steps.emplace_back(Binary{BinaryKind::kMul});
    operands.push_back(p.Activation(result));
  }
  return steps;
}

TEST_P(OperatorTest, Quantize) {
  ForAllOperands([](GraphPicker& p) {
    const DType type = PickOf({DType::kU8, DType::kI8, DType::kI4, DType::kU16});
    const Shape shape = PickShape();
    const Shape entries = PickBroadcastable(shape);
    // Halves of a step are ties.
    const Value scale =
        PickBool() ? p.b().Filled({DType::kF32, entries}, 2) : PickScales(p, entries, 0.02);
    return p.b().EmitAll(
        Quantize{type}, {PickBool() ? PickTyped(p, DType::kF32, shape) : p.Activation(shape), scale,
                         PickCodes(p, type, entries)});
  });
}

TEST_P(OperatorTest, Snap) {
  ForAllOperands([](GraphPicker& p) {
    const DType type = PickOf({DType::kU8, DType::kI8, DType::kI16});
    const Value x = p.Activation(Pick(0, 9) == 9 ? Shape{3, 30000} : PickShape());
    return p.b().EmitAll(Snap{type}, {x, PickScales(p, {}, 0.02), PickCodes(p, type, {})});
  });
}

TEST_P(OperatorTest, DynamicRange) {
  ForAllOperands([](GraphPicker& p) {
    const double low = PickOf({-2.0, 0.0, 1.0, -9.0});
    return p.b().EmitAll(DynamicRange{},
                         {p.Activation(Pick(0, 9) == 9 ? Shape{3, 30000} : PickShape(), low,
                                       low + PickOf({4.0, 0.0}))});
  });
}

TEST_P(OperatorTest, IntegerLayer) {
  ForAllOperands(
      [](GraphPicker& p) {
        IntegerLayer op = {PickOf({DType::kU8, DType::kI8}),
                           PickOf({DType::kI8, DType::kU8, DType::kI4})};
        const int64_t ins = PickChannels();
        const int64_t outs = PickOf<int64_t>({1, 5, 16, 33, 70});
        Shape x = {Pick(1, 2), PickOf<int64_t>({1, 5, 7, 110}), ins};
        Shape weights = {outs, ins};
        if (PickBool()) {
          weights.insert(weights.end(), {Pick(1, 3), Pick(1, 3)});
          x = {Pick(1, 2), ins, Pick(3, 12), Pick(3, 12)};
          op.strides = PickInts(2, 1, 3);
          op.pads_begin = PickInts(2, 0, 2);
          op.pads_end = PickInts(2, 0, 2);
        }
        const Value zeros =
            PickBool() ? PickCodes(p, op.weights, {outs})
                       : p.b().Filled({DType::kI32, {outs}}, op.weights == DType::kU8 ? 128 : 0);
        Values operands = {p.Activation(x),
                           PickScales(p, {}, 0.02),
                           PickCodes(p, op.input, {}),
                           PickWeights(p, op.weights, weights),
                           PickScales(p, {outs}, 5e-4),
                           zeros};
        op.has_bias = PickBool();
        if (op.has_bias) operands.push_back(p.Parameter({outs}));
        Types types;
        for (const Value operand : operands) types.push_back(operand.type());
        op.steps = PickSteps(p, op.Infer(types)[0].shape, operands);
        return p.b().EmitAll(op, operands);
      },
      200);
}

TEST_P(OperatorTest, BlockedLinear) {
  ForAllOperands(
      [](GraphPicker& p) {
        BlockedLinear op = {PickOf({DType::kU4, DType::kI4, DType::kU2, DType::kI8, DType::kU8}),
                            PickOf<int64_t>({32, 8, 24, 128, 500}), PickBool()};
        const int64_t ins = PickOf<int64_t>({1, 7, 32, 75, 300, 2100});
        const Shape result = {PickOf<int64_t>({1, 2, 3, 4, 20}), PickOf<int64_t>({1, 16, 33, 70})};
        const Shape entries = {result[1], ((ins - 1) / op.block) + 1};
        const Value zeros = PickBool() ? PickCodes(p, op.weights, entries)
                                       : p.b().Filled({DType::kF32, entries}, 1.5);
        Values operands = {
            p.Activation({result[0], ins}, PickOf({-2.0, 0.0})),
            PickCodes(p, op.weights, {result[1], ins}),
            PickScales(p, entries, 0.05 / static_cast<double>(TraitsOf(op.weights).highest)),
            zeros};
        if (op.has_bias) operands.push_back(p.Parameter({result[1]}));
        op.steps = PickSteps(p, result, operands);
        return p.b().EmitAll(op, operands);
      },
      200);
}

}  // namespace
}  // namespace netparity::test
