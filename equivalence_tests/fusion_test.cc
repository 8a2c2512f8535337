// The whole pipeline on the graphs that tempt fusions and memory plans into mistakes.

#include "check/data/inputs.h"
#include "equivalence_tests/harness.h"
#include "graph/text/text.h"

namespace netparity::test {
namespace {

using FusionTest = BackendTest;

Value EmitBatchNorm(GraphPicker& p, Value x) {
  const Shape channels = {x.shape()[1]};
  return p.b().Emit(BatchNorm{PickOf({1e-5F, 1e-3F, 0.1F})},
                    {x, p.Constant(channels), p.Constant(channels), p.Constant(channels),
                     p.Constant(channels, 0.05, 1)});
}

TEST_F(FusionTest, ConvBatchNormSumActivation) {
  ForAll(200, [] {
    GraphPicker p;
    const PickedLayer conv = PickConv(p, /*constant_weights=*/true);
    const Value normalized = EmitBatchNorm(p, p.b().Emit(conv.op, conv.inputs));
    const Value sum = p.b().Add(p.Activation(conv.result), normalized);
    const auto plan =
        ExpectEquivalent(p.Finish({p.b().Emit(PickActivation(), {sum})}), FullyOptimized());
    for (const char* pass : {"FuseConvBN", "FuseSum", "FuseActivation"}) {
      Expect(CountRewrites(*plan, pass) == 1, std::string(pass) + " did not fire");
    }
  });
}

// All values have one shape, so any may be added to any other. That gives shared weights, results
// with two readers, addends that are still live or are the layer's own input, live views of
// overwritten buffers, and inner values that are outputs.
Example PickTangle(bool non_finite) {
  GraphPicker p(non_finite);
  Builder& b = p.b();
  const int64_t n = PickOf<int64_t>({3, 4, 8});
  const Shape shape = {Pick(1, 2), n, n, n};
  const Conv conv = {.window = {.pads_begin = {1, 1}, .pads_end = {1, 1}}, .has_bias = true};
  const Values weights = {p.Constant({n, n, 3, 3}, -0.2, 0.2), p.Constant({n, n, 3, 3}, -0.2, 0.2)};
  const Value bias = p.Constant({n});
  Values values = {p.Input(shape)};
  const auto any = [&] { return values[Pick(0, std::ssize(values) - 1)]; };
  for (int64_t steps = Pick(2, 12); steps > 0; --steps) {
    const Value x = Pick(0, 3) < 3 ? values.back() : any();
    const std::array<std::function<Value()>, 7> makers = {
        [&] { return b.Emit(conv, {x, weights[Pick(0, 1)], bias}); },
        [&] { return b.Add(b.Emit(conv, {x, weights[0], bias}), any()); },
        [&] { return b.Add(any(), x); },
        [&] { return b.Emit(PickActivation(), {x}); },
        [&] { return b.Mul(EmitBatchNorm(p, x), b.ScalarLike(x, 0.25)); },
        [&] { return b.Add(x, p.Parameter(PickBroadcastable(shape))); },
        [&] { return PickBool() ? b.Emit(Identity{}, {x}) : b.Emit(Transpose{{0, 3, 1, 2}}, {x}); },
    };
    values.push_back(makers.at(Pick(0, makers.size() - 1))());
  }
  // The last is there because identities alone would leave nothing to run.
  return p.Finish({values.back(), any(), any(), b.Apply(UnaryKind::kAbs, p.Input({1}))});
}

TEST_F(FusionTest, TangledGraphs) {
  ForAll(400, [] { ExpectEquivalent(PickTangle(/*non_finite=*/false), FullyOptimized()); });
}

TEST_F(FusionTest, TangledGraphsWithNanAndInfinity) {
  ForAll(200, [] { ExpectEquivalent(PickTangle(/*non_finite=*/true), FullyOptimized()); });
}

TEST_F(FusionTest, FusionsMayFollowPlacement) {
  ForAll(100, [] {
    CompileOptions options = FullyOptimized();
    options.rewrite.passes->insert(options.rewrite.passes->begin(), "RewriteForMKLDNN");
    ExpectEquivalent(PickTangle(/*non_finite=*/false), options);
  });
}

TEST_F(FusionTest, AConcatenationsOperandsAreWrittenIntoIt) {
  Example example = {
      ParseGraph("x = Input f32[4,16] a = Unary(x) {kind=tanh} b = Unary(a) {kind=exp} y = "
                 "Concat(a, b) return y")};
  example.inputs = MakeInputs(example.graph);
  const auto plan = Compile(example.graph, FullyOptimized());
  EXPECT_EQ(FindMismatch(example, plan), std::nullopt);
  if (TestingTheReference()) return;
  const Step& concat = plan->schedule.steps.back();
  EXPECT_EQ(plan->memory.offsets[concat.inputs[1]->buffer],
            plan->memory.offsets[concat.outputs[0].buffer] + 256);
}

// Found by generated graphs: oneDNN gives an infinity where the reference gives NaN.
TEST_F(FusionTest, ABatchNormWithNoVarianceAndNoEpsilon) {
  Example example = {ParseGraph(R"(
      x = Input f32[4,2] v = Constant f32[2] {1, 1} zero = Constant f32[2] {0, 1}
      y = BatchNorm(x, v, v, v, zero) {epsilon=0} return y)")};
  example.inputs = MakeInputs(example.graph);
  EXPECT_EQ(FindMismatch(example, Compile(example.graph, FullyOptimized())), std::nullopt);
}

// Found by generated graphs: oneDNN would not make the primitive.
TEST_F(FusionTest, AnAveragePoolDilatedBeyondItsImage) {
  Example example = {
      ParseGraph("x = Input f32[2,3,1] y = Pool(x) {kind=average, kernel=[3], dilations=[2], "
                 "pads_begin=[2], pads_end=[2]} return y")};
  example.inputs = MakeInputs(example.graph);
  EXPECT_EQ(FindMismatch(example, Compile(example.graph, FullyOptimized())), std::nullopt);
}

TEST_F(FusionTest, OneColumnOfWeightsAlsoServesAsARow) {
  Example example;
  Builder b(example.graph);
  const Value w = b.Literal(RandomTensor({DType::kF32, {64, 1}}, {0.5, 1}, 1));
  const Value x = b.Apply(UnaryKind::kRelu, example.graph.AddInput("x", {DType::kF32, {1, 64}}));
  const Value hidden = b.Apply(UnaryKind::kRelu, b.Emit(MatMul{}, {x, w}));
  example.graph.AddOutput("y", b.Emit(Linear{}, {hidden, w}));
  example.inputs = MakeInputs(example.graph);
  EXPECT_EQ(FindMismatch(example, Compile(example.graph, FullyOptimized())), std::nullopt);
}

TEST_F(FusionTest, APlainLoopRunsBetweenTwoPrimitives) {
  Example example = {ParseGraph(R"(
    x = Input f32[2,6,5,5]
    w = Input f32[6,6,1,1]
    a = Conv(x, w)
    n = Lrn(a) {size=4, alpha=0.5, beta=0.75}
    b = Conv(n, w)
    y = Binary(b, a) {kind=add}
    return y, n
  )")};
  example.inputs = MakeInputs(example.graph);
  const auto plan = Compile(example.graph, FullyOptimized());
  EXPECT_TRUE(plan->fallbacks.empty());
  EXPECT_EQ(FindMismatch(example, plan), std::nullopt);
}

}  // namespace
}  // namespace netparity::test
