// Gradients, against LibTorch's autograd in float64.

#include <ATen/ops/native_batch_norm.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/data/inputs.h"
#include "check/data/live_weights.h"
#include "equivalence_tests/harness.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "graph/gradient_name.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "kernels/libtorch/aten.h"
#include "kernels/libtorch/autograd.h"
#include "models/models.h"
#include "rewrite/gradients/differentiate.h"
#include "rewrite/gradients/trainable.h"
#include "runtime/training.h"

namespace netparity::test {
namespace {

class GradientTest : public BackendTest {
 protected:
  static void ExpectAutogradAgrees(Example example, const std::vector<std::string>& outputs,
                                   const std::vector<std::string>& wanted) {
    for (const auto& [name, value] : example.graph.outputs()) {
      if (std::ranges::count(outputs, name) > 0)
        example.inputs[GradientName(name)] = RandomTensor(value.type(), {-1, 1}, PickSeed());
    }
    Training training(example.graph, outputs, wanted, FullyOptimized());
    if (!TestingTheReference()) Expect(training.plan().fallbacks.empty(), "a node fell back");
    NamedTensors gradients;
    for (const std::string& name : outputs)
      gradients.insert(example.inputs.extract(GradientName(name)));
    training.Feed(example.inputs);
    training.Forward();
    training.Feed(gradients);
    // The second finds what was saved as the first found it.
    training.Backward();
    training.Backward();
    example.inputs.merge(gradients);
    ExpectNo(FindDifference(
        training.Results(),
        EvaluateGradients(example.graph, example.inputs, wanted, Precision::kFloat64),
        kSuiteTolerance));
  }

  // Every result gets a gradient, and every floating-point input gives one.
  static void ForAllOperands(const std::function<Values(GraphPicker&)>& emit, int cases = 60) {
    ForAll(cases, [&] {
      GraphPicker picker;
      Example example = picker.Finish(emit(picker));
      std::vector<std::string> outputs;
      std::vector<std::string> wanted;
      for (const GraphOutput& output : example.graph.outputs()) outputs.push_back(output.name);
      for (const Value input : example.graph.inputs()) {
        if (IsFloat(input.dtype())) wanted.push_back(input.name());
      }
      ExpectAutogradAgrees(std::move(example), outputs, wanted);
    });
  }
};

Shape PickSmallShape(int64_t least_rank = 1) { return PickInts(Pick(least_rank, 4), 2, 5); }

TEST_F(GradientTest, Unary) {
  ForAllOperands(
      [](GraphPicker& p) {
        const auto kind = static_cast<UnaryKind>(Pick(0, static_cast<int64_t>(UnaryKind::kAtanh)));
        const Unary op = {kind, PickOf({0.2F, -0.5F}), 0.5F};
        // Short of poles, and of the ends of its domain.
        const double reach = kind == UnaryKind::kTan ? 1.4 : 4;
        return p.b().EmitAll(
            op, {p.Activation(PickSmallShape(), std::max(-reach, op.traits().least + 0.1),
                              std::min(reach, op.traits().most - 0.1))});
      },
      200);
}

TEST_F(GradientTest, BinaryWithBroadcasts) {
  ForAllOperands([](GraphPicker& p) {
    const Shape shape = PickSmallShape();
    const auto kind = PickOf(
        {BinaryKind::kAdd, BinaryKind::kSub, BinaryKind::kMul, BinaryKind::kDiv, BinaryKind::kPow});
    const Value right =
        kind == BinaryKind::kPow ? p.Constant({}) : p.Activation(PickBroadcastable(shape), 0.5, 2);
    return p.b().EmitAll(Binary{kind}, {p.Activation(PickBroadcastable(shape), 0.5, 2), right});
  });
}

TEST_F(GradientTest, Conv) {
  ForAllOperands([](GraphPicker& p) {
    PickedLayer conv = PickConv(p, /*constant_weights=*/true);
    for (size_t i = 1; i < conv.inputs.size(); ++i)
      conv.inputs[i] = p.Input(conv.inputs[i].shape(), -0.2, 0.2);
    return p.b().EmitAll(conv.op, conv.inputs);
  });
}

TEST_F(GradientTest, Pool) {
  ForAllOperands([](GraphPicker& p) {
    auto [image, kernel, window] = PickWindow();
    window.dilations.assign(kernel.size(), 1);
    for (size_t axis = 0; axis < kernel.size(); ++axis)
      window.pads_end[axis] = std::min(window.pads_end[axis], kernel[axis] - 1);
    // Whole numbers make ties.
    const Value x = p.Given(
        RandomTensor({DType::kI64, ImageShape(2, PickOf({3, 70}), image)}, {-9, 9}, PickSeed())
            .ConvertedTo(DType::kF32));
    Assume(std::ranges::equal(image, kernel, std::greater_equal()));
    return p.b().EmitAll(
        Pool{PickOf({PoolKind::kMax, PoolKind::kAverage}), kernel, window, PickBool()}, {x});
  });
}

TEST_F(GradientTest, ProductsWithASharedWeight) {
  ForAllOperands([](GraphPicker& p) {
    const int64_t n = Pick(1, 9);
    const Value weights = p.Activation(Shape(PickOf({2, 2, 3}), n), -0.5, 0.5);
    Value x = p.Activation(Shape(Pick(2, 4), n));
    for (int64_t uses = Pick(1, 3); uses > 0; --uses) {
      x = weights.rank() == 2 && PickBool()
              ? p.b().Emit(Linear{.has_bias = true}, {x, weights, p.Input({n})})
              : p.b().Emit(MatMul{PickBool(), PickBool()}, {x, weights});
    }
    return Values{x};
  });
}

TEST_F(GradientTest, Normalizations) {
  ForAllOperands(
      [](GraphPicker& p) {
        Shape shape = PickSmallShape(2);
        shape[0] += 4;
        shape[1] = PickOf({3, 33, 70});
        shape.back() += 3;
        const Value x = p.Activation(shape);
        const Shape channels = {shape[1]};
        return Values{PickOf<std::function<Value()>>(
            {[&] {
               return p.b().Emit(BatchNormTraining{}, {x, p.Input(channels), p.Input(channels)});
             },
             [&] {
               return p.b().Emit(BatchNorm{0.1F},
                                 {x, p.Input(channels), p.Input(channels), p.Constant(channels),
                                  p.Constant(channels, 0.5, 2)});
             },
             [&] {
               return p.b().Emit(LayerNorm{0.1F},
                                 {x, p.Input({shape.back()}), p.Input({shape.back()})});
             },
             [&] { return p.b().Emit(Softmax{Pick(0, x.rank() - 1), PickBool()}, {x}); },
             [&] {
               return p.b().Emit(
                   Reduce{PickOf({ReduceKind::kSum, ReduceKind::kMean}), {Pick(0, x.rank() - 1)}},
                   {x});
             }})()};
      },
      120);
}

TEST_F(GradientTest, MovesAndDropout) {
  ForAllOperands([](GraphPicker& p) {
    Builder& b = p.b();
    const Value x = b.Apply(UnaryKind::kTanh, p.Activation({4, 6}));
    const int64_t axis = Pick(0, 1);
    return PickOf<std::function<Values()>>(
        {[&] { return Values{b.Sliced(x, 1, 2, 4), b.Sliced(x, 1, 0, Pick(1, 3))}; },
         [&] { return Values{b.Emit(Concat{axis}, {x, p.Input({4, 6}), b.Reversed(x, axis)})}; },
         [&] { return Values{b.Expanded(b.Reshaped(x, {4, 1, 6}), {2, 4, 3, 6})}; },
         [&] { return Values{b.Emit(Pad{{1, 0}, {2, 1}}, {x, b.ScalarLike(x, 1)})}; },
         [&] {
           return Values{b.Emit(
               Select{},
               {b.Emit(Compare{CompareKind::kLess}, {x, b.ScalarLike(x, 0)}), x, p.Input({6})})};
         },
         [&] {
           return Values{b.Emit(Dropout{0.4F}, {x, p.Given(Tensor::Of({}, {Pick(0, 99)}))})};
         }})();
  });
}

TEST_F(GradientTest, Lstm) {
  ForAllOperands(
      [](GraphPicker& p) {
        const Ints n = PickInts(4, 1, 6);
        return p.b().EmitAll(Lstm{},
                             {p.Input({n[0], n[1], n[2]}), p.Input({4 * n[3], n[2]}, -0.5, 0.5),
                              p.Input({4 * n[3], n[3]}, -0.5, 0.5), p.Input({4 * n[3]}),
                              p.Input({n[1], n[3]}), p.Input({n[1], n[3]})});
      },
      20);
}

TEST_F(GradientTest, AWholeModelInTrainingMode) {
  ForAll(2, [] {
    // Smooth, for a relu at its threshold would flip between float32 and float64.
    Graph model = WithLiveWeights(SimpleResNet(2), MakeInputs(SimpleResNet(2)), PickSeed());
    for (const Node* node : ComputedNodes(model)) {
      if (node->Is<Unary>())
        ReplaceNode(model, *node,
                    [&](Builder& b) { return b.EmitAll(Unary{UnaryKind::kTanh}, node->inputs()); });
    }
    Trainable trainable = ForTraining(model);
    Expect(trainable.parameters.size() == 62 && trainable.graph.outputs().size() == 31,
           "a weight or a statistic was missed");
    NamedTensors inputs = MakeInputs(trainable.graph, {.given = trainable.state});
    ExpectAutogradAgrees({std::move(trainable.graph), inputs}, {"softmax"}, trainable.parameters);
  });
}

TEST_F(GradientTest, RunningStatisticsMoveAsInLibTorch) {
  const Trainable trainable = ForTraining(ParseGraph(R"(
      x = Input f32[3,2,5] s = Constant f32[2] {1, 2} b = Constant f32[2] {3, 4} mean = Constant f32[2] {5, 6} variance = Constant f32[2] {7, 8}
      y = BatchNorm(x, s, b, mean, variance) return y)"));
  const NamedTensors inputs = MakeInputs(trainable.graph, {.given = trainable.state});
  NamedTensors expected;
  for (const char* name : {"mean", "variance"})
    expected[name] = inputs.at(name).ConvertedTo(DType::kF64);
  at::native_batch_norm(libtorch::ToAten(inputs.at("x").ConvertedTo(DType::kF64)), std::nullopt,
                        std::nullopt, libtorch::ToAten(expected["mean"]),
                        libtorch::ToAten(expected["variance"]), /*training=*/true, 0.1, 1e-5);
  EXPECT_EQ(FindDifference(Context(Compile(trainable.graph, FullyOptimized())).Run(inputs),
                           expected, {1e-6, 1e-6}),
            std::nullopt);
}

TEST_F(GradientTest, AnOperatorWithoutOneIsNamedOnlyIfItIsInTheWay) {
  const Graph graph =
      ParseGraph("x = Input f32[1,3] w = Input f32[3] n = Lrn(x) y = Binary(n, w) return y");
  EXPECT_THAT([&] { Differentiate(graph, {"y"}, {"x"}); },
              FailsWith("node n (Lrn): it has no gradient", ErrorKind::kUnsupported));
  EXPECT_EQ(Differentiate(graph, {"y"}, {"w"}).outputs().back().name, "w_grad");
}

}  // namespace
}  // namespace netparity::test
