// Kernels that round to bfloat16: with the processor's instruction where it has one, else emulated.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "check/check.h"
#include "check/injection.h"
#include "check/live_weights.h"
#include "equivalence_tests/harness.h"
#include "equivalence_tests/layers.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "models/models.h"
#include "runtime/context.h"

namespace netparity::test {

namespace {

class Bf16Test : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped() && !__builtin_cpu_supports("avx2")) GTEST_SKIP() << "our kernels need AVX2";
  }

  static CompileOptions InBf16(CompileOptions options = FullyOptimized()) {
    options.kernels.arithmetic = Arithmetic::kBf16;
    return options;
  }

  static Graph Live(const std::string& name) {
    const Graph graph = FindBuiltInModel(name)->build(1);
    return WithLiveWeights(graph, MakeInputs(graph), 1);
  }

  static void ExpectKernelsRight(const Example& example) {
    const PickedThreads threads;
    const auto plan = Compile(example.graph, InBf16(PlacedOnly()));
    Assume(RoundedStepCount(*plan) == 1);
    CheckResult result;
    CheckKernels(*plan, example.inputs, result);
    Expect(!result.blame, result.blame ? format_as(*result.blame) : "");
  }

  // The backend's own kernel for y, under a false claim.
  static CompileOptions Claiming(bool rounds, Arithmetic really, const Graph& model) {
    CompileOptions options = PlacedOnly();
    options.kernels.arithmetic = really;
    options.kernels.override_kernel = [rounds,
                                       honest = Compile(model, options)](const Node& /*node*/) {
      Kernel kernel = honest->schedule.steps.back().kernel;
      kernel.rounds_factors = rounds;
      return kernel;
    };
    options.kernels.arithmetic = Arithmetic::kBf16;
    return options;
  }
};

TEST_F(Bf16Test, ConvolutionsAreAsExactAsFloat32OnRoundedFactors) {
  ForAll(150, [] { ExpectKernelsRight(PickDenseConv(/*non_finite=*/PickBool())); });
}

TEST_F(Bf16Test, SoAreMatrixProducts) {
  ForAll(80, [] { ExpectKernelsRight(PickProduct(PickBool(), PickOf<int64_t>({1, 5, 13, 200}))); });
}

TEST_F(Bf16Test, TiesGoToTheEvenNeighbour) {
  const Graph model =
      ParseGraph("x = Input f32[4,1] w = Constant f32[1,1] {1} y = Linear(x, w) return y");
  const NamedTensors got = Context(Compile(model, InBf16()))
                               .Run({{"x", Tensor::Of<float>({4, 1}, {257, 259, -257.5, 3})}});
  EXPECT_EQ(got.at("y"), Tensor::Of<float>({4, 1}, {256, 260, -258, 3}));
}

TEST_F(Bf16Test, ModelsAreEquivalentAndTheCostIsReportedApart) {
  for (const char* name : {"simple_mlp", "simple_resnet", "mobilenet_v2"}) {
    SCOPED_TRACE(name);
    const Graph model = Live(name);
    const auto plan = Compile(model, InBf16());
    EXPECT_GT(RoundedStepCount(*plan), 0);
    const CheckResult result = Check(model, plan);
    EXPECT_EQ(result.verdict, Verdict::kEquivalent) << testing::PrintToString(result.reasons);
    const OutputResult& output = result.outputs.at(0);
    EXPECT_GT(output.errors.relative_error(), 1e-4);
    EXPECT_THAT(output.accuracy.value().cosine(), testing::AllOf(testing::Gt(0.9), testing::Lt(1)));
    EXPECT_GT(output.accuracy.value().rows, 0);
  }
}

TEST_F(Bf16Test, AWrongEpsilonIsCaughtFarBelowTheRounding) {
  const Graph model = Live("simple_resnet");
  const std::vector<Bug> bugs = PlausibleBugs(model.FindValue("conv1_spatbn")->producer());
  const Bug& bug = *std::ranges::find(bugs, "wrong epsilon", &Bug::kind);
  const CheckResult result =
      Check(model, Compile(model, WithWrongPass(InBf16(), "conv1_spatbn", bug)));
  EXPECT_EQ(result.blame.value().culprit, Culprit::kPass);
  EXPECT_THAT(result.blame.value().site.nodes, testing::Contains("conv1_spatbn"));
}

TEST_F(Bf16Test, ARewriteThatCancelsInFloat32IsNotEquivalent) {
  const Graph model = Live("simple_fc");
  CompileOptions options = InBf16(PlacedOnly());
  options.rewrite.first_passes.push_back(
      {.name = "Cancel", .run = [](Graph& graph, PassContext& /*context*/) {
         const Node& node = graph.outputs()[0].value.producer();
         ReplaceNode(graph, node, [&](Builder& b) {
           const Value y = b.Emit(node.op(), node.inputs());
           return Values{b.Sub(b.Add(y, b.ScalarLike(y, 1e4)), b.ScalarLike(y, 1e4))};
         });
       }});
  EXPECT_EQ(Check(model, Compile(model, options)).verdict, Verdict::kInconclusive);
}

TEST_F(Bf16Test, AToleranceIsHeldAgainstTheUnroundedModel) {
  const Graph model = Live("simple_fc");
  const auto plan = Compile(model, InBf16());
  EXPECT_EQ(Check(model, plan, {.tolerance = Tolerance{1e-4, 0}}).blame.value().culprit,
            Culprit::kRounding);
  EXPECT_EQ(Check(model, plan, {.tolerance = Tolerance{0.1, 0}}).verdict, Verdict::kEquivalent);
}

TEST_F(Bf16Test, NanThatRoundingMakesIsADoubt) {
  const Graph model =
      ParseGraph(R"(x = Input f32[2,1] w = Constant f32[1,1] {1} b = Constant f32[1] {-256.25}
      t = Linear(x, w, b) {has_bias=true} y = Unary(t) {kind=sqrt} return y)");
  const CheckResult result =
      Check(model, Compile(model, InBf16()), {{{{"x", Tensor::Of<float>({2, 1}, {256.75, 300})}}}});
  EXPECT_THAT(result.doubts, testing::Contains(testing::HasSubstr("no longer finite")));
}

TEST_F(Bf16Test, AKernelMustRoundJustWhereItSays) {
  const Graph model = Live("simple_fc");
  const auto verdict = [&](bool rounds, Arithmetic really) {
    return Check(model, Compile(model, Claiming(rounds, really, model))).verdict;
  };
  EXPECT_EQ(verdict(true, Arithmetic::kBf16), Verdict::kEquivalent);
  EXPECT_EQ(verdict(false, Arithmetic::kBf16), Verdict::kMismatch);
  EXPECT_EQ(verdict(true, Arithmetic::kF32), Verdict::kMismatch);

  CompileOptions unasked = Claiming(true, Arithmetic::kBf16, model);
  unasked.kernels.arithmetic = Arithmetic::kF32;
  EXPECT_THAT([&] { Compile(model, unasked); }, FailsWith("unasked", ErrorKind::kInternal));
}

}  // namespace

}  // namespace netparity::test
