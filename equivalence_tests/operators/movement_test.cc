#include "check/data/inputs.h"
#include "equivalence_tests/operators/fixture.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "runtime/context.h"

namespace netparity::test {
namespace {

TEST_P(OperatorTest, ConcatOfMoreOperandsThanOneDnnTakes) {
  ForAllOperands(
      [](GraphPicker& p) {
        return p.b().EmitAll(Concat{Pick(0, 1)}, Values(600, p.Input({2, 1})));
      },
      4);
}

TEST_P(OperatorTest, Concat) {
  ForAllOperands([](GraphPicker& p) {
    Shape shape = PickShape(1);
    const int64_t axis = Pick(0, std::ssize(shape) - 1);
    Values parts = {PickTyped(p, PickDType(), shape)};
    for (int64_t more = Pick(0, 3); more > 0; --more) {
      shape[axis] = Pick(0, 9);
      const bool is_float = parts[0].dtype() == DType::kF32;
      const Value other = is_float ? p.Parameter(shape) : PickTyped(p, parts[0].dtype(), shape);
      parts.push_back(PickBool() ? parts[0] : other);
    }
    return p.b().EmitAll(Concat{axis}, parts);
  });
}

TEST_P(OperatorTest, Slice) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = PickTyped(p, PickDType(), PickShape());
    Slice op;
    for (const int64_t extent : x.shape()) {
      const int64_t start = op.starts.emplace_back(Pick(0, extent - 1));
      const int64_t step = op.steps.emplace_back(PickOf<int64_t>({1, 1, 2, -1, -3}));
      op.shape.push_back(1 + Pick(0, step > 0 ? (extent - 1 - start) / step : start / -step));
    }
    return p.b().EmitAll(op, {x});
  });
}

TEST_P(OperatorTest, ChainsOfViews) {
  ForAllOperands(
      [](GraphPicker& p) {
        const Ints factors = PickInts(Pick(0, 6), 1, 4);
        const auto pick_shape = [&] {
          Shape shape = {1};
          for (const int64_t factor : factors) {
            if (PickBool()) shape.push_back(1);
            shape.back() *= factor;
          }
          return shape;
        };
        Value x = p.b().Emit(Identity{}, {PickTyped(p, PickDType(), pick_shape())});
        for (int64_t steps = Pick(1, 3); steps > 0; --steps) {
          x = p.b().Emit(Reshape{pick_shape()}, {x});
          if (PickBool()) x = p.b().Emit(Transpose{PickPermutation(x.rank())}, {x});
        }
        return Values{x};
      },
      300);
}

TEST_P(OperatorTest, Expand) {
  ForAllOperands([](GraphPicker& p) {
    const Shape shape = PickShape();
    return p.b().EmitAll(Expand{shape}, {PickTyped(p, PickDType(), PickBroadcastable(shape))});
  });
}

TEST_P(OperatorTest, Pad) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = PickTyped(p, PickDType(), PickShape());
    return p.b().EmitAll(Pad{PickInts(x.rank(), 0, 2), PickInts(x.rank(), 0, 2)},
                         {x, PickTyped(p, x.dtype(), {})});
  });
}

Value PickIndices(GraphPicker& p, const Shape& shape, int64_t extent) {
  const auto limit = static_cast<double>(extent);
  const Tensor indices =
      RandomTensor({PickOf({DType::kI64, DType::kI32}), shape}, {-limit, limit - 1}, PickSeed());
  return PickBool() ? p.b().Literal(indices) : p.Given(indices);
}

TEST_P(OperatorTest, Gather) {
  ForAllOperands(
      [](GraphPicker& p) {
        const Value x = PickTyped(p, PickDType(), PickShape(1));
        const int64_t axis = Pick(0, x.rank() - 1);
        return p.b().EmitAll(Gather{axis},
                             {x, PickIndices(p, PickInts(Pick(0, 2), 1, 5), x.shape()[axis])});
      },
      200);
}

TEST_P(OperatorTest, GatherElements) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = PickTyped(p, PickDType(), PickShape(1));
    const int64_t axis = Pick(0, x.rank() - 1);
    Shape shape;
    for (const int64_t extent : x.shape())
      shape.push_back(Pick(1, std::ssize(shape) == axis ? 9 : extent));
    return p.b().EmitAll(GatherElements{axis}, {x, PickIndices(p, shape, x.shape()[axis])});
  });
}

TEST_P(OperatorTest, GatherNd) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = PickTyped(p, PickDType(), PickInts(Pick(1, 4), 2, 5));
    const int64_t batch_axes = Pick(0, x.rank() - 1);
    Shape shape(x.shape().begin(), x.shape().begin() + batch_axes);
    for (const int64_t extent : PickInts(Pick(0, 2), 1, 4)) shape.push_back(extent);
    shape.push_back(Pick(1, x.rank() - batch_axes));
    return p.b().EmitAll(GatherNd{batch_axes}, {x, PickIndices(p, shape, 2)});
  });
}

using IndexTest = BackendTest;

TEST_F(IndexTest, AnIndexOutOfRangeIsAnErrorThatNamesTheNode) {
  for (const std::string op : {"Gather", "GatherElements", "GatherNd"}) {
    Context context(
        Compile(ParseGraph("x = Input f32[3] i = Input i64[1] y = " + op + "(x, i) return y"),
                PlacedOnly()));
    for (const int64_t index : {3, -4}) {
      const NamedTensors inputs = {{"x", Tensor::Of<float>({3}, {1, 2, 3})},
                                   {"i", Tensor::Of({1}, {index})}};
      EXPECT_THAT([&] { context.Run(inputs); },
                  FailsWith(fmt::format("node y ({}): index {} is out of range", op, index)));
    }
  }
}

}  // namespace
}  // namespace netparity::test
