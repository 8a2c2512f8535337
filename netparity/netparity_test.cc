#include "netparity/netparity.h"

#include <malloc.h>

#include <cmath>
#include <fstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "check/data/inputs.h"
#include "graph/testing/matchers.h"
#include "netparity/plugin.h"
#include "netparity/testing.h"

namespace netparity::test {

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Graph Activation(const std::string& kind) {
  return ParseGraph("x = Input f32[50,40] a = Unary(x) {kind=" + kind +
                    "} y = Unary(a) {kind=exp} return y");
}

Outcome DropTanh(const Node& root) {
  if (root.op() != Op(Unary{UnaryKind::kTanh})) return NoMatch();
  return Replace({&root}, [&](Builder& b) { return b.Emit(Identity{}, root.inputs()); });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "DropTanh", .run = ApplyEverywhere(DropTanh)});

TEST(ApiTest, BlamesAUsersPass) {
  const CompiledModel model(Activation("tanh"), {.passes = {{"DropTanh"}}});
  EXPECT_EQ(model.TimesRewritten("DropTanh"), 1);
  const CheckReport report = model.Check();
  EXPECT_EQ(report.verdict, Verdict::kMismatch);
  EXPECT_EQ(report.culprit, "pass");
  EXPECT_EQ(report.culprit_name, "DropTanh");
  EXPECT_THAT(report.nodes, ElementsAre("a"));
}

TEST(ApiTest, MatchersExplainThemselves) {
  EXPECT_THAT(Activation("tanh"), IsEquivalentTo(Activation("tanh")));
  testing::StringMatchResultListener why;
  EXPECT_FALSE(
      testing::ExplainMatchResult(IsEquivalentTo(Activation("tanh")), Activation("relu"), &why));
  EXPECT_THAT(why.str(), HasSubstr("candidate at a"));
}

TEST(ApiTest, AnInconclusiveCheckIsNoMatch) {
  const CompiledModel model(ParseGraph("x = Input f32[9] y = Binary(x, x) {kind=sub} return y"));
  EXPECT_EQ(model.Check().verdict, Verdict::kInconclusive);
  EXPECT_THAT(model, testing::Not(IsEquivalent()));
}

TEST(ApiTest, MisspeltNamesAreErrors) {
  const CompiledModel model(Activation("tanh"));
  EXPECT_THAT([&] { model.TimesRewritten("FuseSun"); }, FailsWith("FuseSum"));
  EXPECT_THAT([&] { model.Check({.inputs = {{"z", Tensor()}}}); }, FailsWith("no input named z"));
  EXPECT_THAT([&] { model.Run({}); }, FailsWith("x"));
}

TEST(ApiTest, ThreadsShareAModelAndGetWhatTheyWouldAlone) {
  const Graph graph = LoadGraph("simple_resnet", {.dims = {{"batch", 2}}, .live_weights = true});
  for (const char* backend : {"onednn", "libtorch"}) {
    const CompiledModel model(graph, {.backend = backend});
    std::vector<std::pair<NamedTensors, NamedTensors>> alone;
    for (int i = 0; i < 4; ++i) {
      NamedTensors inputs = MakeInputs(graph, {}, i);
      // The careful paths make their kernels only when they are needed.
      if (i % 2 == 1) inputs.at("data").mutable_values<float>()[0] = NAN;
      alone.emplace_back(inputs, CompiledModel(graph, {.backend = backend}).Run(inputs));
    }
    std::vector<std::jthread> threads;
    threads.reserve(alone.size());
    for (const auto& run : alone) {
      threads.emplace_back([&] {
        for (int i = 0; i < 10; ++i) EXPECT_EQ(model.Run(run.first), run.second);
      });
    }
  }
}

TEST(ApiTest, TenThousandRunsLeaveNothingOnTheHeap) {
  const Graph graph = LoadGraph("simple_mlp");
  const NamedTensors inputs = MakeInputs(graph);
  for (const char* backend : {"onednn", "libtorch"}) {
    const CompiledModel model(graph, {.backend = backend});
    const auto heap_after = [&](int runs) {
      for (int i = 0; i < runs; ++i) model.Run(inputs);
      return mallinfo().uordblks + mallinfo().hblkhd;
    };
    const int before = heap_after(100);
    // The least leak would be 32 bytes a run.
    EXPECT_LT(heap_after(10000), before + 100000) << backend;
  }
}

TEST(SearchTest, FindsAFaultThatOrdinaryInputsHide) {
  const Graph model =
      ParseGraph("x = Input f32[4,8] y = Unary(x) {kind=clip, alpha=0, beta=6} return y");
  const Graph relu = ParseGraph("x = Input f32[4,8] y = Unary(x) {kind=relu} return y");
  const CheckReport report = CheckEquivalence(model, relu);
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].condition, "x holds values outside [-2, 2]");
  EXPECT_EQ(
      CheckEquivalence(model, relu, {.inputs = report.findings[0].witness, .search = 0}).verdict,
      Verdict::kMismatch);
  EXPECT_THAT(relu, IsEquivalentTo(model, {.search = 0}));
  EXPECT_THAT(relu, IsEquivalentTo(model, {.assume = {"x:[-6,6]"}}));
  EXPECT_THAT(relu, IsEquivalentTo(model, {.accept = {"y"}}));

  const std::string folder = testing::TempDir();
  std::ofstream(folder + "/model.txt") << PrintGraph(model);
  std::ofstream(folder + "/relu.txt") << PrintGraph(relu);
  EXPECT_EQ(CheckFiles(folder + "/model.txt", folder + "/relu.txt").nodes, report.nodes);
}

}  // namespace

}  // namespace netparity::test
