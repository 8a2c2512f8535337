#include "check/check.h"

#include "check/data/live_weights.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate.h"
#include "models/models.h"

namespace netparity::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const CompileOptions kOneDnn = {.rewrite = {.backend = "onednn"}};

Graph Live(const Graph& graph) { return WithLiveWeights(graph, MakeInputs(graph), kDefaultSeed); }

CheckResult CheckText(const std::string& text, const CheckOptions& options = {}) {
  const Graph graph = ParseGraph(text);
  return Check(graph, Compile(graph, kOneDnn), options);
}

// Against a candidate in which one parameter is all `value`.
Verdict CheckWithout(const Graph& graph, const Node& parameter, double value) {
  Graph wrong = graph.Clone();
  wrong.SetConstant(wrong.FindValue(parameter.name())->producer(),
                    Tensor::Filled(parameter.output().type(), value));
  return Check(graph, Compile(wrong, kOneDnn)).verdict;
}

TEST(CheckTest, LiveWeightsShowADroppedBiasThatDefaultFillsHide) {
  const Graph given = SimpleCnn(1);
  const Graph live = Live(given);
  EXPECT_EQ(Check(live, Compile(live, kOneDnn)).verdict, Verdict::kEquivalent);
  EXPECT_EQ(CheckWithout(given, given.FindValue("conv1_b")->producer(), 0), Verdict::kEquivalent);
  EXPECT_EQ(CheckWithout(live, live.FindValue("conv1_b")->producer(), 0), Verdict::kMismatch);
}

TEST(LiveWeightsTest, EveryVectorOfAResNetMatters) {
  const Graph live = Live(SimpleResNet(2));
  const NamedTensors inputs = MakeInputs(live);
  const NamedTensors expected = Evaluate(live, inputs);
  const Graph given = SimpleResNet(2);
  for (const Node& node : given.nodes()) {
    if (!node.Is<Constant>() || node.output().rank() != 1) continue;
    Graph reset = live.Clone();
    reset.SetConstant(reset.FindValue(node.name())->producer(), node.As<Constant>().value);
    EXPECT_NE(FindDifference(Evaluate(reset, inputs), expected), std::nullopt) << node.name();
  }
}

TEST(LiveWeightsTest, AreSeededAndLeaveOtherConstantsAlone) {
  const Graph graph = ParseGraph(R"(
    x = Input f32[32,2]
    w = Constant f32[2,2] {1e-9, 0, 0, 1e-9}
    half = Constant f32[] {0.5}
    a = Linear(x, w)
    b = Linear(a, w)
    y = Binary(b, half) {kind=mul}
    return y)");
  const Graph live = Live(graph);
  EXPECT_EQ(PrintGraph(live), PrintGraph(Live(graph)));
  EXPECT_EQ(live.FindValue("w")->use_count(), 2);
  EXPECT_EQ(EvaluateConstant(*live.FindValue("half")).At(0), 0.5);
  EXPECT_EQ(Check(graph, Compile(graph, kOneDnn)).verdict, Verdict::kInconclusive);
  EXPECT_EQ(Check(live, Compile(live, kOneDnn)).verdict, Verdict::kEquivalent);
}

TEST(LiveWeightsTest, AVectorThatIsBothScaleAndVarianceStaysPositive) {
  Graph graph;
  const Value x = graph.AddInput("x", {DType::kF32, {32, 64}});
  const Value ones = graph.AddConstant("ones", Tensor::Filled({DType::kF32, {64}}, 1));
  const Value zeros = graph.AddConstant("zeros", Tensor::Filled({DType::kF32, {64}}, 0));
  const Value normal = graph.Add(LayerNorm{}, {x, ones, zeros}).output();
  graph.AddOutput("y", graph.Add(BatchNorm{}, {normal, ones, zeros, zeros, ones}).output());
  const Graph live = Live(graph);
  const Tensor values = EvaluateConstant(*live.FindValue("ones"));
  EXPECT_NE(values, ones.producer().As<Constant>().value);
  EXPECT_GT(std::ranges::min(values.values<float>()), 0);
}

TEST(LiveWeightsTest, ReviveASpelledOutBiasAndLayerScaleButNotAMask) {
  const Graph live = Live(ParseGraph(R"(
    x = Input f32[32,2]
    w = Constant f32[2,2] {1e-3, 2e-3, -1e-3, 3e-3}
    bias = Constant f32[2] {0, 0}
    scale = Constant f32[2] {1e-6, 1e-6}
    mask = Constant f32[2] {0, -10000}
    a = MatMul(x, w)
    b = Binary(bias, a) {kind=add}
    c = Binary(b, scale) {kind=mul}
    y = Binary(c, mask) {kind=add}
    return y)"));
  const auto first = [&](const char* name) {
    return EvaluateConstant(*live.FindValue(name)).At(0);
  };
  EXPECT_GT(first("w"), 0.1);
  EXPECT_NE(first("bias"), 0);
  EXPECT_GT(first("scale"), 0.1);
  EXPECT_EQ(first("mask"), 0);
}

TEST(InputsTest, IndicesCoverTheSmallestTableThatTheyIndex) {
  const NamedTensors inputs = MakeInputs(ParseGraph(R"(
    ids = Input i64[500]
    large = Input f32[50,2]
    small = Input f32[2,7]
    narrow = Cast(ids) {to=i32}
    rows = Reshape(narrow) {shape=[5,100]}
    a = Gather(large, ids)
    b = Gather(small, rows) {axis=1}
    return a, b)"));
  EXPECT_EQ(std::ranges::min(inputs.at("ids").ToInts()), 0);
  EXPECT_EQ(std::ranges::max(inputs.at("ids").ToInts()), 6);
}

TEST(CheckTest, AToleranceReplacesTheBoundOnOutputs) {
  const Graph graph = Live(SimpleCnn(1));
  const CheckResult strict = Check(graph, Compile(graph, kOneDnn), {.tolerance = Tolerance{0, 0}});
  ASSERT_EQ(strict.verdict, Verdict::kMismatch);
  EXPECT_EQ(strict.blame->culprit, Culprit::kRounding);
  EXPECT_EQ(Check(graph, Compile(graph, kOneDnn), {.tolerance = Tolerance()}).verdict,
            Verdict::kEquivalent);
}

// Found by generated graphs: the sites then have operands that follow from each other.
TEST(CheckTest, MergedAndRemovedNodesRaiseNoAlarm) {
  EXPECT_EQ(CheckText(R"(
      x = Input f32[8,8] a = Unary(x) {kind=tanh} b = Unary(x) {kind=tanh} s = Binary(a, b) y = Identity(s) return y)")
                .verdict,
            Verdict::kEquivalent);
}

TEST(CheckTest, VanishingOutputsAreNeverEquivalent) {
  Graph graph = SimpleMlp(1);
  for (const Node& node : graph.nodes()) {
    if (node.Is<Constant>() && node.output().rank() == 2)
      graph.SetConstant(node, RandomTensor(node.output().type(), {0, 1e-5}, 1));
  }
  EXPECT_EQ(Check(graph, Compile(graph, kOneDnn)).verdict, Verdict::kInconclusive);
}

// Both sides of each are equal but for rounding.
TEST(CheckTest, WhatRoundingDecidesIsNotBlamed) {
  for (const std::string ending :
       {"y = Compare(a, b) {kind=less}", "both = Concat(a, b) {axis=0} y = ArgMax(both) {axis=0}",
        "q = Binary(a, b) {kind=div} y = Unary(q) {kind=floor}", "y = Binary(a, b) {kind=sub}"}) {
    const CheckResult result = CheckText(R"(
        x = Input f32[1,300] w = Input f32[64,300] k = Constant f32[] {3}
        p = Linear(x, w) a = Binary(p, k) {kind=mul}
        s = Binary(x, k) {kind=mul} b = Linear(s, w) )" +
                                         ending + " return y");
    EXPECT_EQ(result.verdict, Verdict::kInconclusive) << ending;
    EXPECT_THAT(result.reasons,
                testing::Contains(HasSubstr("the reference disagrees with itself")));
  }
}

// A vocoder makes its tones so. The sine is off by a hundredth in any float32.
TEST(CheckTest, TheStretchesAroundAnAmplifierAreCheckedAlone) {
  const std::string tones = R"(
      x = Input f32[40,300] w = Input f32[64,300] v = Input f32[64,64] k = Constant f32[] {3000}
      p = Linear(x, w) phase = Binary(p, k) {kind=mul} tone = Unary(phase) {kind=sin} )";
  const CheckResult result = CheckText(tones + "y = Linear(tone, v) return y");
  EXPECT_EQ(result.verdict, Verdict::kEquivalent);
  EXPECT_THAT(result.search.notes, ElementsAre(HasSubstr("rounding errors leap at tone,")));
  EXPECT_LT(result.outputs.at(0).errors.relative_error(), 1e-6);
  EXPECT_EQ(CheckText(tones + "return tone").verdict, Verdict::kInconclusive);
}

TEST(CheckTest, ARareNearTieLeavesTheVerdictEquivalent) {
  const CheckResult result = CheckText(R"(
      x = Input f32[2000,300] w = Input f32[64,300] k = Constant f32[] {3}
      p = Linear(x, w) a = Binary(p, k) {kind=mul} y = Unary(a) {kind=floor} return y)");
  EXPECT_EQ(result.verdict, Verdict::kEquivalent);
  EXPECT_GT(result.outputs[0].errors.undecided_share(), 0);
}

TEST(CheckTest, SaysWhyAgreementProvesNothing) {
  const auto doubt = [](const std::string& nodes, ValueRange range) {
    const CheckResult result =
        CheckText("x = Input f32[2,8] " + nodes + " return y", {{.ranges = {{"x", range}}}});
    EXPECT_EQ(result.verdict, Verdict::kInconclusive) << nodes;
    return result.reasons;
  };
  EXPECT_THAT(doubt("y = Unary(x) {kind=relu}", {-2, -1}), ElementsAre(HasSubstr("y vanishes")));
  EXPECT_THAT(doubt("y = Unary(x) {kind=tanh}", {50, 60}),
              ElementsAre(HasSubstr("y is saturated")));
  EXPECT_THAT(doubt("y = Unary(x) {kind=sqrt}", {-2, -1}),
              ElementsAre(HasSubstr("no finite value")));
  const Graph graph = ParseGraph("x = Input f32[2,8] y = Unary(x) {kind=tanh} return y");
  CompileOptions unplaced = kOneDnn;
  unplaced.rewrite.disabled_passes = {"RewriteForMKLDNN"};
  const CheckResult fallen_back = Check(graph, Compile(graph, unplaced));
  EXPECT_EQ(fallen_back.verdict, Verdict::kInconclusive);
  EXPECT_THAT(fallen_back.reasons, ElementsAre(HasSubstr("nothing was computed on onednn")));
  EXPECT_THAT(doubt("y = Constant f32[] {1}", {-2, 2}),
              testing::Contains(HasSubstr("no output depends on an input")));
  EXPECT_THAT(
      doubt("k = Constant f32[] {1e7} s = Binary(x, k) y = Binary(s, k) {kind=sub}", {-2, 2}),
      ElementsAre(HasSubstr("the reference disagrees with itself")));
}

TEST(InputsTest, AreSeededAndInRange) {
  const Graph graph = ParseGraph("x = Input f32[50] ids = Input i64[50] return x, ids");
  const InputOptions options = {.ranges = {{"ids", {3, 4}}}};
  const NamedTensors inputs = MakeInputs(graph, options);
  EXPECT_EQ(inputs, MakeInputs(graph, options));
  EXPECT_NE(inputs.at("x"), MakeInputs(graph, {.seed = 2}).at("x"));
  EXPECT_THAT(inputs.at("ids").ToInts(),
              testing::AllOf(testing::Each(testing::AnyOf(3, 4)), testing::Contains(4)));
  EXPECT_THAT([&] { MakeInputs(graph, {.ranges = {{"idz", {0, 1}}}}); },
              FailsWith("idz, which is not an input"));
}

}  // namespace
}  // namespace netparity::test
