#include "check/data/inputs.h"
#include "equivalence_tests/operators/fixture.h"

namespace netparity::test {
namespace {

TEST_P(OperatorTest, Formula) {
  ForAllOperands([](GraphPicker& p) {
    const Shape shape = Pick(0, 9) == 9 ? Shape{3, 6000} : PickShape();
    const Unary unary = {PickOf({UnaryKind::kRelu, UnaryKind::kSigmoid, UnaryKind::kTanh,
                                 UnaryKind::kSilu, UnaryKind::kNeg, UnaryKind::kSqrt})};
    const Binary binary = {PickOf({BinaryKind::kAdd, BinaryKind::kSub, BinaryKind::kMul,
                                   BinaryKind::kDiv, BinaryKind::kGate})};
    const Formula formula = {.steps = {{unary, binary, Binary{BinaryKind::kMul}}},
                             .reads = {0, 3, 1, 2, 4},
                             .results = {3, 5}};
    return p.b().EmitAll(formula,
                         {p.Activation(shape, -30, 30), p.Parameter(PickBroadcastable(shape)),
                          p.Parameter(PickBroadcastable(shape))});
  });
}

TEST_P(OperatorTest, Unary) {
  ForAllOperands(
      [](GraphPicker& p) {
        Unary op = PickActivation();
        op.kind = static_cast<UnaryKind>(Pick(0, std::ssize(EnumNames(op.kind)) - 1));
        const double limit = PickOf({2.0, 10.0, 100.0});
        return p.b().EmitAll(op, {p.Activation(PickShape(), -limit, limit)});
      },
      1000);
}

TEST_P(OperatorTest, Binary) {
  ForAllOperands(
      [](GraphPicker& p) {
        const Shape shape = PickShape();
        const auto pick = [&] { return PickBool() ? PickBroadcastable(shape) : shape; };
        Values operands = {p.Activation(pick()), p.Parameter(pick())};
        if (PickBool()) std::swap(operands[0], operands[1]);
        return p.b().EmitAll(
            Binary{static_cast<BinaryKind>(Pick(0, static_cast<int64_t>(BinaryKind::kGate)))},
            operands);
      },
      600);
}

// Operands of one type that broadcast against each other.
Values PickPair(GraphPicker& p, DType dtype, const Shape& shape) {
  return {PickTyped(p, dtype, PickBroadcastable(shape)),
          PickTyped(p, dtype, PickBool() ? PickBroadcastable(shape) : shape)};
}

TEST_P(OperatorTest, BinaryOnIntegersAndBooleans) {
  ForAllOperands([](GraphPicker& p) {
    using enum BinaryKind;
    const DType dtype = PickDType();
    const BinaryKind kind =
        dtype == DType::kBool ? PickOf({kMax, kMin}) : PickOf({kAdd, kSub, kMul, kMax, kMin});
    return p.b().EmitAll(Binary{kind}, PickPair(p, dtype, PickShape()));
  });
}

TEST_P(OperatorTest, BinaryOnBits) {
  ForAllOperands([](GraphPicker& p) {
    using enum BinaryKind;
    const DType dtype = PickOf({DType::kI32, DType::kI64});
    const Shape shape = PickShape();
    return p.b().EmitAll(
        Binary{PickOf({kAnd, kOr, kXor, kShiftLeft, kShiftRight})},
        {p.Given(RandomTensor({dtype, shape}, {-2e9, 2e9}, PickSeed())),
         p.Given(RandomTensor({dtype, PickBroadcastable(shape)}, {-2, 70}, PickSeed()))});
  });
}

TEST_P(OperatorTest, Confine) {
  ForAllOperands(
      [](GraphPicker& p) {
        using enum DType;
        const DType to = PickOf({kF16, kBf16, kI8, kU8, kI16, kU16, kU32, kI4, kU4, kI2, kU2,
                                 kF8E4M3, kF8E4M3Fnuz, kF8E5M2, kF8E5M2Fnuz, kF4E2M1});
        const double limit = PickOf({2.0, 1e-5, 600.0, 1e5});
        const Value x =
            p.Given(RandomTensor({WideType(to), PickShape()}, {-limit, limit}, PickSeed()));
        return p.b().EmitAll(Confine{.to = to, .saturates = IsFloat(to) && PickBool()}, {x});
      },
      400);
}

TEST_P(OperatorTest, Compare) {
  ForAllOperands(
      [](GraphPicker& p) {
        return p.b().EmitAll(Compare{static_cast<CompareKind>(Pick(0, 3))},
                             PickPair(p, PickDType(), PickShape()));
      },
      200);
}

TEST_P(OperatorTest, Select) {
  ForAllOperands([](GraphPicker& p) {
    const Shape shape = PickShape();
    const Values pair = PickPair(p, PickDType(), shape);
    return p.b().EmitAll(Select{},
                         {PickTyped(p, DType::kBool, PickBroadcastable(shape)), pair[0], pair[1]});
  });
}

TEST_P(OperatorTest, Cast) {
  ForAllOperands([](GraphPicker& p) {
    const DType from = PickDType();
    const DType to = IsFloat(from) ? PickOf({DType::kBool, DType::kF32}) : PickDType();
    return p.b().EmitAll(Cast{to}, {PickTyped(p, from, PickShape())});
  });
}

TEST_P(OperatorTest, Dropout) {
  ForAllOperands([](GraphPicker& p) {
    const Dropout op = {.ratio = PickOf({0.5F, 0.0F, 0.9F}), .stream = Pick(0, 9)};
    return p.b().EmitAll(op, {p.Activation(PickShape()), p.Given(Tensor::Of({}, {Pick(0, 99)}))});
  });
}

// oneDNN's relu and max-pool would lose the NaN that a square root or a division makes.
TEST_P(OperatorTest, NanMadeInsideTheNet) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = p.Activation({1, PickChannels(), 4, 4});
    const Value zero = p.b().Sub(x, x);
    const Value nan = PickBool() ? p.b().Div(zero, zero)
                                 : p.b().Apply(PickOf({UnaryKind::kSqrt, UnaryKind::kLog}), x);
    return Values{p.b().Emit(PickActivation(), {nan}), p.b().Emit(Pool{.kernel = {2, 2}}, {nan})};
  });
}

TEST_P(OperatorTest, LogOfDenormals) {
  ForAllOperands(
      [](GraphPicker& p) {
        return p.b().EmitAll(Unary{UnaryKind::kLog}, {p.Activation(PickShape(), 1e-44, 1e-39)});
      },
      10);
}

}  // namespace
}  // namespace netparity::test
