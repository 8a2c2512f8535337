// Kernels that round to bfloat16: with the processor's instruction where it has one, else emulated.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "check/check.h"
#include "check/data/live_weights.h"
#include "check/strength/injection.h"
#include "equivalence_tests/harness.h"
#include "equivalence_tests/layers.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "models/models.h"
#include "runtime/context.h"

namespace netparity::test {

namespace {

class Bf16Test : public OwnKernelTest {
 protected:
  static CompileOptions InBf16(CompileOptions options = FullyOptimized()) {
    options.kernels.arithmetic = Arithmetic::kBf16;
    return options;
  }

  static Graph Live(const std::string& name) {
    const Graph graph = FindBuiltInModel(name)->build(1);
    return WithLiveWeights(graph, MakeInputs(graph), 1);
  }

  static Graph Product(int64_t rows, const Tensor& weights) {
    Graph model;
    Builder b(model);
    const Value x = model.AddInput("x", {DType::kF32, {rows, weights.shape()[1]}});
    model.AddOutput("y", b.Emit(Linear{}, {x, b.Literal(weights)}));
    return model;
  }

  // One for each kernel that could run the model's only layer, the rule's first.
  static std::vector<std::shared_ptr<const Plan>> EveryPlan(const Graph& model) {
    std::vector<std::shared_ptr<const Plan>> plans;
    size_t count = 1;
    CompileOptions options = InBf16(PlacedOnly());
    options.kernels.choose = [&](const Node& /*node*/, std::span<const Operand> /*operands*/,
                                 std::span<const KernelChoice> choices) {
      count = choices.size();
      return plans.size();
    };
    while (plans.size() < count) plans.push_back(Compile(model, options));
    return plans;
  }

  static void ExpectKernelsRight(const Example& example) {
    const PickedThreads threads;
    const auto plans = EveryPlan(example.graph);
    for (const auto& plan : plans)
      Expect(RoundedStepCount(*plan) == RoundedStepCount(*plans[0]),
             "tuning could change what is rounded");
    Assume(RoundedStepCount(*plans[0]) == 1);
    for (const auto& plan : plans) {
      CheckResult result;
      CheckKernels(*plan, example.inputs, result);
      if (!result.blame) continue;
      if (const std::optional<Element>& worst = result.blame->site.comparison.worst)
        Note(format_as(*worst));
      Expect(false, format_as(*result.blame));
    }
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

// oneDNN's AMX kernel has been reported wrong for a result one pixel wide with a stride.
TEST_F(Bf16Test, SoAreNarrowAndStridedOnesInWholeBlocksOfChannels) {
  ForAll(60, [] {
    GraphPicker p;
    const Ints kernel = PickInts(2, 1, 3);
    const Ints pads = PickInts(2, 0, 1);
    const Conv op = {{.strides = PickInts(2, 1, 3), .pads_begin = pads, .pads_end = pads}};
    const Value x = p.Input({1, 64, PickOf({3, 33}), kernel[1] + Pick(0, 2)});
    ExpectKernelsRight(p.Finish({p.b().Emit(op, {x, p.Constant(ImageShape(64, 64, kernel))})}));
  });
}

TEST_F(Bf16Test, SoAreMatrixProducts) {
  ForAll(80, [] { ExpectKernelsRight(PickProduct(PickBool(), PickOf<int64_t>({1, 5, 13, 200}))); });
}

TEST_F(Bf16Test, TiesGoToTheEvenNeighbourAndDenormalsToZero) {
  const std::vector<float> values = {257, 259, -257.5, 3, 1e-39F};
  const std::vector<float> rounded = {256, 260, -258, 3, 0};
  // Rows that end in each part of a pair of vectors.
  for (const int64_t width : {1, 6, 21, 32, 70}) {
    std::vector<float> identity(width * width);
    for (int64_t i = 0; i < width; ++i) identity[i * (width + 1)] = 1;
    std::vector<float> x;
    std::vector<float> expected;
    for (int64_t i = 0; i < 5 * width; ++i) {
      x.push_back(values[i % 5]);
      expected.push_back(rounded[i % 5]);
    }
    for (const auto& plan : EveryPlan(Product(5, Tensor::Of({width, width}, identity)))) {
      EXPECT_EQ(Context(plan).Run({{"x", Tensor::Of({5, width}, x)}}).at("y"),
                Tensor::Of({5, width}, expected))
          << plan->schedule.steps.back().kernel.name << " at width " << width;
    }
  }
}

TEST_F(Bf16Test, TheRuleTakesTheProcessorsBestInstructions) {
  const auto plans_for = [](int64_t channels) {
    return EveryPlan(Product(32, Tensor::Filled({DType::kF32, {64, channels}}, 1)));
  };
  EXPECT_EQ(plans_for(63).size(), 1) << "oneDNN would spread NaN";
  const auto plans = plans_for(64);
  const Kernel& first = plans[0]->schedule.steps.back().kernel;
  const std::string instructions = FindBackend("onednn").InstructionSet();
  const bool is_native = instructions == "amx" || instructions == "avx512_bf16";
  EXPECT_EQ(plans.size(), is_native ? 2 : 1);
  EXPECT_EQ(first.emulates_bf16, !is_native);
  EXPECT_THAT(first.name, testing::HasSubstr(instructions == "amx" ? "amx" : "direct"));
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
