// Each operator alone, over generated shapes, attributes and layouts; and again with NaN and
// infinity among its operands.

#include <cmath>

#include "equivalence_tests/harness.h"
#include "graph/error.h"

namespace netparity::test {
namespace {

class OperatorTest : public BackendTest, public testing::WithParamInterface<bool> {
 protected:
  // `emit` adds the operator, and gives its results.
  static void ForAllOperands(const std::function<Values(GraphPicker&)>& emit, int cases = 100) {
    ForAll(cases, [&] {
      GraphPicker picker(/*non_finite=*/GetParam());
      ExpectEquivalent(picker.Finish(emit(picker)));
    });
  }
};

Shape PickShape(int64_t least_rank = 0) {
  Shape shape = PickInts(Pick(least_rank, 5), 1, 4);
  if (!shape.empty()) shape[Pick(0, std::ssize(shape) - 1)] = PickChannels();
  return shape;
}

// [batch, channels] and up to three more.
Shape PickChanneledShape() {
  return ImageShape(Pick(1, 3), PickChannels(), PickInts(Pick(0, 3), 1, 6));
}

BinaryKind PickArithmetic() {
  return PickOf({BinaryKind::kAdd, BinaryKind::kSub, BinaryKind::kMul, BinaryKind::kDiv});
}

// The layer with up to three post-ops of any kind.
Values EmitWithPostOps(GraphPicker& picker, PickedLayer layer) {
  for (int64_t steps = Pick(0, 3); steps > 0; --steps) {
    if (PickBool()) {
      PostOpsOf(layer.op)->steps.emplace_back(PickActivation());
      continue;
    }
    PostOpsOf(layer.op)->steps.emplace_back(Binary{PickArithmetic()});
    const Shape shape = PickBool() ? PickBroadcastable(layer.result) : layer.result;
    layer.inputs.push_back(PickBool() ? picker.Constant(shape, 0.5, 2)
                                      : picker.Activation(shape, 0.5, 2));
  }
  return picker.b().EmitAll(layer.op, layer.inputs);
}

TEST_P(OperatorTest, Conv) {
  ForAllOperands([](GraphPicker& p) { return EmitWithPostOps(p, PickConv(p, false)); }, 300);
}

TEST_P(OperatorTest, WideThreeByThreeConv) {
  ForAll(60, [] {
    GraphPicker p(/*non_finite=*/GetParam());
    const int64_t in = PickOf<int64_t>({32, 48, 64, 176});
    const int64_t out = PickOf<int64_t>({32, 48, 64, 80, 144});
    Conv conv = {.window = {.pads_begin = PickInts(2, 0, 3), .pads_end = PickInts(2, 0, 3)},
                 .has_bias = PickBool()};
    const double limit = std::sqrt(1.0 / static_cast<double>(3 * in));
    Values inputs = {p.Activation({Pick(1, 3), in, Pick(15, 24), Pick(15, 24)}),
                     p.Constant({out, in, 3, 3}, -limit, limit)};
    if (conv.has_bias) inputs.push_back(p.Parameter({out}));
    if (PickBool()) {
      inputs.push_back(p.Parameter(p.b().Emit(conv, inputs).shape()));
      conv.post_ops.steps.emplace_back(Binary{BinaryKind::kAdd});
    }
    if (PickBool())
      conv.post_ops.steps.emplace_back(
          Unary{PickOf({UnaryKind::kRelu, UnaryKind::kClip}), -0.5, 1});
    const auto plan = ExpectEquivalent(p.Finish(p.b().EmitAll(conv, inputs)));

    const std::string isa = FindBackend(plan->backend).InstructionSet();
    const bool has_winograd = !TestingTheReference() && isa != "sse41" && isa != "avx";
    const auto is_winograd = [](const Step& step) {
      return step.kernel.name.starts_with("winograd");
    };
    Expect(std::ranges::any_of(plan->schedule.steps, is_winograd) == has_winograd,
           "the wrong kernel ran");
  });
}

TEST_P(OperatorTest, Linear) {
  ForAllOperands([](GraphPicker& p) { return EmitWithPostOps(p, PickLinear(p, false)); }, 200);
}

TEST_P(OperatorTest, Pool) {
  ForAllOperands(
      [](GraphPicker& p) {
        const auto [image, kernel, window] = PickWindow();
        const Pool pool = {PickOf({PoolKind::kMax, PoolKind::kAverage}), kernel, window,
                           PickBool()};
        const Value x = p.Activation(ImageShape(Pick(1, 3), PickChannels(), image));
        try {
          return p.b().EmitAll(pool, {x});
        } catch (const Error& error) {
          Assume(!std::string_view(error.what()).starts_with("Pool: a window lies wholly outside"));
          throw;
        }
      },
      300);
}

TEST_P(OperatorTest, Unary) {
  ForAllOperands(
      [](GraphPicker& p) {
        Unary op = PickActivation();
        op.kind = static_cast<UnaryKind>(Pick(0, std::ssize(EnumNames(op.kind)) - 1));
        const double limit = PickOf({2.0, 10.0, 100.0});
        return p.b().EmitAll(op, {p.Activation(PickShape(), -limit, limit)});
      },
      400);
}

TEST_P(OperatorTest, Binary) {
  ForAllOperands(
      [](GraphPicker& p) {
        const Shape shape = PickShape();
        const auto pick = [&] { return PickBool() ? PickBroadcastable(shape) : shape; };
        Values operands = {p.Activation(pick()), p.Parameter(pick())};
        if (PickBool()) std::swap(operands[0], operands[1]);
        return p.b().EmitAll(Binary{PickArithmetic()}, operands);
      },
      400);
}

TEST_P(OperatorTest, Dropout) {
  ForAllOperands([](GraphPicker& p) {
    const Dropout op = {.ratio = PickOf({0.5F, 0.0F, 0.9F}), .stream = Pick(0, 9)};
    return p.b().EmitAll(op, {p.Activation(PickShape()), p.Given(Tensor::Of({}, {Pick(0, 99)}))});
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

TEST_P(OperatorTest, Lrn) {
  ForAllOperands([](GraphPicker& p) {
    const Lrn op = {PickOf<int64_t>({5, 1, 3, 7}), PickOf({1e-4F, 0.5F}),
                    PickOf({0.75F, 0.5F, 1.0F}), PickOf({1.0F, 2.0F})};
    return p.b().EmitAll(op, {p.Activation(PickChanneledShape())});
  });
}

TEST_P(OperatorTest, Softmax) {
  ForAllOperands([](GraphPicker& p) {
    const double limit = PickOf({2.0, 500.0});
    const Value x = p.Activation(PickShape(1), -limit, limit);
    return p.b().EmitAll(Softmax{Pick(0, x.rank() - 1)}, {x});
  });
}

TEST_P(OperatorTest, Concat) {
  ForAllOperands([](GraphPicker& p) {
    Shape shape = PickShape(1);
    const int64_t axis = Pick(0, std::ssize(shape) - 1);
    Values parts = {p.Activation(shape)};
    for (int64_t more = Pick(0, 3); more > 0; --more) {
      shape[axis] = Pick(0, 9);
      parts.push_back(PickBool() ? parts[0] : p.Parameter(shape));
    }
    return p.b().EmitAll(Concat{axis}, parts);
  });
}

TEST_P(OperatorTest, Slice) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = p.Activation(PickShape());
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
        Value x = p.b().Emit(Identity{}, {p.Activation(pick_shape())});
        for (int64_t steps = Pick(1, 3); steps > 0; --steps) {
          x = p.b().Emit(Reshape{pick_shape()}, {x});
          if (PickBool()) x = p.b().Emit(Transpose{PickPermutation(x.rank())}, {x});
        }
        return Values{x};
      },
      300);
}

TEST_P(OperatorTest, EmptyBatch) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = p.Activation({0, 3, Pick(2, 5), Pick(2, 5)});
    const Value y = p.b().Emit(Conv{}, {x, p.Parameter({PickChannels(), 3, 1, 1})});
    return p.b().EmitAll(Pool{.kernel = {2, 2}}, {p.b().Emit(PickActivation(), {y})});
  });
}

// oneDNN's relu and max-pool would lose the NaN that a square root or a division makes.
TEST_P(OperatorTest, NanMadeInsideTheNet) {
  ForAllOperands([](GraphPicker& p) {
    const Value x = p.Activation({1, PickChannels(), 4, 4});
    const Value zero = p.b().Sub(x, x);
    const Value nan = PickBool() ? p.b().Div(zero, zero) : p.b().Apply(UnaryKind::kSqrt, x);
    return Values{p.b().Emit(PickActivation(), {nan}), p.b().Emit(Pool{.kernel = {2, 2}}, {nan})};
  });
}

INSTANTIATE_TEST_SUITE_P(, OperatorTest, testing::Bool(), [](const auto& instance) {
  return instance.param ? "non_finite" : "finite";
});

}  // namespace
}  // namespace netparity::test
