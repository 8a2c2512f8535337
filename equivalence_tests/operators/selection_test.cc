#include "check/data/inputs.h"
#include "equivalence_tests/operators/fixture.h"

namespace netparity::test {
namespace {

Value PickRows(GraphPicker& p, const Shape& shape, int64_t rows) {
  const auto limit = static_cast<double>(rows);
  return p.Given(RandomTensor({DType::kI64, shape}, {-limit, limit - 1}, PickSeed()));
}

// Small whole numbers have many ties.
TEST_P(OperatorTest, TopK) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = PickTyped(p, PickOf({DType::kF32, DType::kI32, DType::kI64}), PickShape(1));
    const int64_t axis = Pick(0, x.rank() - 1);
    return p.b().EmitAll(TopK{axis, Pick(0, x.shape()[axis]), PickBool()}, {x});
  });
}

TEST_P(OperatorTest, Suppress) {
  ForAllOperands([](GraphPicker& p) {
    const int64_t groups = Pick(1, 3);
    const int64_t count = Pick(1, 40);
    const Value low = p.Activation({groups, count, 2});
    const Value high = p.b().Add(low, p.Activation({groups, count, 2}, 0, 3));
    return p.b().EmitAll(
        Suppress{Pick(0, count)},
        {p.b().Emit(Concat{2}, {low, high}), PickTyped(p, DType::kBool, {groups, count}),
         p.b().ScalarLike(low, PickOf({0.3, 0.0, 0.7}))});
  });
}

// With so few rows, indices repeat.
TEST_P(OperatorTest, Scatter) {
  ForAllOperands([](GraphPicker& p) {
    const DType dtype = PickOf({DType::kF32, DType::kI32, DType::kI64});
    const int64_t rows = Pick(1, 6);
    const int64_t width = PickOf<int64_t>({1, 3, 40});
    const int64_t count = Pick(0, 8);
    return p.b().EmitAll(Scatter{static_cast<ScatterKind>(Pick(0, 4))},
                         {PickTyped(p, dtype, {rows, width}), PickRows(p, {count}, rows),
                          PickTyped(p, dtype, {count, width})});
  });
}

TEST_P(OperatorTest, Blend) {
  ForAllOperands([](GraphPicker& p) {
    const int64_t rows = Pick(1, 20);
    const Shape taps = {Pick(1, 9), Pick(1, 16)};
    return p.b().EmitAll(Blend{}, {p.Activation({rows, PickChannels()}), PickRows(p, taps, rows),
                                   p.Activation(taps)});
  });
}

TEST_P(OperatorTest, RandomDraw) {
  ForAllOperands([](GraphPicker& p) {
    return p.b().EmitAll(RandomDraw{PickBool(), PickShape(), Pick(0, 9)},
                         {p.Given(Tensor::Of({}, {Pick(0, 99)}))});
  });
}

}  // namespace
}  // namespace netparity::test
