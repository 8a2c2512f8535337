#include "equivalence_tests/operators/fixture.h"
#include "graph/error.h"

namespace netparity::test {
namespace {

Values EmitPool(GraphPicker& p, const Pool& pool, Value x) {
  try {
    return p.b().EmitAll(pool, {x});
  } catch (const Error& error) {
    Assume(!std::string_view(error.what()).starts_with("Pool: a window lies wholly outside"));
    throw;
  }
}

TEST_P(OperatorTest, Pool) {
  ForAllOperands(
      [](GraphPicker& p) {
        const auto [image, kernel, window] = PickWindow();
        const Pool pool = {PickOf({PoolKind::kMax, PoolKind::kAverage}), kernel, window,
                           PickBool()};
        const Value x = p.Activation(ImageShape(Pick(1, 3), PickChannels(), image));
        return EmitPool(p, pool, x);
      },
      300);
}

TEST_P(OperatorTest, WideAverage) {
  ForAllOperands([](GraphPicker& p) {
    auto [image, kernel, window] = PickWindow();
    const int64_t axis = Pick(0, std::ssize(kernel) - 1);
    kernel[axis] += 32;
    image[axis] += 32 * window.dilations[axis];
    const Value x = p.Activation(ImageShape(Pick(1, 2), PickOf<int64_t>({1, 3, 16, 77}), image));
    return EmitPool(p, {PoolKind::kAverage, kernel, window, PickBool()}, x);
  });
}

TEST_P(OperatorTest, BatchNorm) {
  ForAllOperands([](GraphPicker& p) {
    const Shape shape = PickChanneledShape();
    const Shape channels = {shape[1]};
    return p.b().EmitAll(BatchNorm{PickOf({1e-5F, 1e-3F, 0.5F})},
                         {p.Activation(shape), p.Parameter(channels), p.Parameter(channels),
                          p.Parameter(channels), p.Parameter(channels, 0.01, 2)});
  });
}

TEST_P(OperatorTest, BatchNormTraining) {
  ForAllOperands([](GraphPicker& p) {
    Shape shape = PickChanneledShape();
    shape[0] += 3;  // Two close samples would be normalised by their rounding error.
    return p.b().EmitAll(BatchNormTraining{PickOf({1e-5F, 1e-3F, 0.5F})},
                         {p.Activation(shape), p.Parameter({shape[1]}), p.Parameter({shape[1]})});
  });
}

TEST_P(OperatorTest, GroupNorm) {
  ForAllOperands([](GraphPicker& p) {
    const int64_t groups = PickOf<int64_t>({1, 2, 16});
    const Shape shape =
        ImageShape(Pick(1, 3), groups * PickOf<int64_t>({1, 3, 16}), PickInts(Pick(1, 3), 4, 6));
    return p.b().EmitAll(GroupNorm{groups, PickOf({1e-5F, 0.5F})},
                         {p.Activation(shape), p.Parameter({shape[1]}), p.Parameter({shape[1]})});
  });
}

TEST_P(OperatorTest, LayerNorm) {
  ForAllOperands([](GraphPicker& p) {
    Shape shape = PickInts(Pick(0, 3), 1, 4);
    shape.push_back(Pick(4, 100));
    return p.b().EmitAll(
        LayerNorm{PickOf({1e-5F, 1e-12F, 0.5F})},
        {p.Activation(shape), p.Parameter({shape.back()}), p.Parameter({shape.back()})});
  });
}

TEST_P(OperatorTest, Lrn) {
  ForAllOperands([](GraphPicker& p) {
    const Lrn op = {PickOf<int64_t>({5, 1, 3, 7, 41}), PickOf({1e-4F, 0.5F}),
                    PickOf({0.75F, 0.5F, 1.0F}), PickOf({1.0F, 2.0F})};
    return p.b().EmitAll(op, {p.Activation(PickChanneledShape())});
  });
}

TEST_P(OperatorTest, Softmax) {
  ForAllOperands([](GraphPicker& p) {
    const double limit = PickOf({2.0, 500.0});
    const Value x = p.Activation(PickShape(1), -limit, limit);
    return p.b().EmitAll(Softmax{Pick(0, x.rank() - 1), PickBool()}, {x});
  });
}

TEST_P(OperatorTest, Reduce) {
  ForAllOperands(
      [](GraphPicker& p) {
        const Value x = p.Activation(PickShape(1));
        Ints axes = PickPermutation(x.rank());
        axes.resize(Pick(1, x.rank()));
        std::ranges::sort(axes);
        return p.b().EmitAll(Reduce{static_cast<ReduceKind>(Pick(0, 4)), axes}, {x});
      },
      400);
}

TEST_P(OperatorTest, ArgMax) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = PickTyped(p, DType::kF32, PickShape(1));
    return p.b().EmitAll(ArgMax{Pick(0, x.rank() - 1)}, {x});
  });
}

TEST_P(OperatorTest, CumSum) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = p.Activation(PickShape(1));
    return p.b().EmitAll(CumSum{Pick(0, x.rank() - 1), PickBool()}, {x});
  });
}

}  // namespace
}  // namespace netparity::test
