#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/check.h"
#include "check/data/live_weights.h"
#include "check/strength/injection.h"
#include "graph/analysis/extract.h"
#include "graph/text/text.h"
#include "models/models.h"

namespace netparity::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

const CompileOptions kOneDnn = {.rewrite = {.backend = "onednn"}};

Graph LiveResNet() { return WithLiveWeights(SimpleResNet(1), MakeInputs(SimpleResNet(1)), 1); }

Bug BugAt(const Graph& graph, const std::string& node, const std::string& kind) {
  const std::vector<Bug> bugs = PlausibleBugs(graph.FindValue(node)->producer());
  return bugs.at(std::ranges::find(bugs, kind, &Bug::kind) - bugs.begin());
}

Blame BlameOf(const Graph& model, const std::shared_ptr<const Plan>& plan) {
  const CheckResult result = Check(model, plan);
  EXPECT_EQ(result.verdict, Verdict::kMismatch);
  return result.blame.value();
}

void RoundEveryEpsilon(Graph& graph, PassContext& /*context*/) {
  for (const Node* node : ComputedNodes(graph)) {
    if (!node->Is<BatchNorm>() || node->As<BatchNorm>().epsilon == 1e-5F) continue;
    ReplaceNode(graph, *node,
                [&](Builder& b) { return b.EmitAll(BatchNorm{1e-5F}, node->inputs()); });
  }
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "IgnoreEpsilon", .run = RoundEveryEpsilon});

TEST(BlameTest, AWrongPassAmongRightOnes) {
  const Graph model = LiveResNet();
  const Blame blame =
      BlameOf(model, Compile(model, {.rewrite = {.backend = "onednn",
                                                 .passes = {{"FuseActivation", "IgnoreEpsilon",
                                                             "FuseConvBN", "FuseSum"}}}}));
  EXPECT_EQ(format_as(blame), "pass IgnoreEpsilon at conv1_spatbn");
  EXPECT_GT(blame.site.comparison.error, blame.site.comparison.bound);
  EXPECT_EQ(blame.site.comparison.worst->position.size(), 4);
}

TEST(BlameTest, ADroppedNodeIsNamedWithoutItsReaders) {
  const Graph model = LiveResNet();
  const auto plan =
      Compile(model, WithWrongPass(kOneDnn, "relu1", BugAt(model, "relu1", "dropped activation")));
  EXPECT_THAT(BlameOf(model, plan).site.nodes, ElementsAre("relu1"));
}

TEST(BlameTest, AWrongKernel) {
  const Graph model = LiveResNet();
  const Bug bug = BugAt(Compile(model, kOneDnn)->graph, "relu1", "swapped channels");
  EXPECT_EQ(format_as(BlameOf(model, Compile(model, WithWrongKernel(kOneDnn, "relu1", bug)))),
            "kernel InjectedBug at conv1, conv1_spatbn, relu1");
}

TEST(BlameTest, QuietDataShowsAnEpsilonThatLoudDataHides) {
  const Graph model = ParseGraph(R"(
      x = Input f32[64,32] g = Input f32[32] k = Constant f32[] {1000}
      loud = Binary(x, k) {kind=mul} y = LayerNorm(loud, g, g) return y)");
  const Bug bug = BugAt(model, "y", "wrong epsilon");
  EXPECT_EQ(BlameOf(model, Compile(model, WithWrongKernel(kOneDnn, "y", bug))).culprit,
            Culprit::kKernel);
  EXPECT_EQ(BlameOf(model, Compile(model, WithWrongPass(kOneDnn, "y", bug))).culprit,
            Culprit::kPass);
}

// Gives the result of `node` the memory of that of `other`.
std::shared_ptr<const Plan> WithSharedMemory(const Graph& model, const std::string& node,
                                             const std::string& other) {
  const auto plan = std::const_pointer_cast<Plan>(
      Compile(model, {.rewrite = {.backend = "onednn", .passes = {{"RewriteForMKLDNN"}}}}));
  const auto offset = [&](const std::string& name) -> size_t& {
    const auto step = std::ranges::find_if(plan->schedule.steps, [&](const Step& s) {
      return s.node->name() == name && !s.is_reorder;
    });
    return plan->memory.offsets[step->outputs[0].buffer];
  };
  offset(node) = offset(other);
  return plan;
}

TEST(BlameTest, AMemoryPlanThatOverwritesALiveValue) {
  const Graph model = ParseGraph(
      "x = Input f32[4,64] a = Unary(x) {kind=tanh} b = Unary(a) {kind=exp} y = Binary(a, b) "
      "return y");
  const Blame blame = BlameOf(model, WithSharedMemory(model, "b", "a"));
  EXPECT_EQ(format_as(blame), "executor at a, b");
  EXPECT_THAT(blame.detail, HasSubstr("a was overwritten by node b"));
}

TEST(BlameTest, AMemoryPlanThatRunsAConvolutionInPlace) {
  const Graph model = ParseGraph(R"(
      x = Input f32[1,8,9,9] w = Input f32[8,8,3,3]
      a = Conv(x, w) {pads_begin=[1,1], pads_end=[1,1]} y = Conv(a, w) {pads_begin=[1,1], pads_end=[1,1]} return y)");
  const Blame blame = BlameOf(model, WithSharedMemory(model, "y", "a"));
  EXPECT_EQ(format_as(blame), "executor at y");
  EXPECT_THAT(blame.detail, HasSubstr("right alone"));
}

TEST(BlameTest, AKernelThatGoesWrongAfterItsFirstRun) {
  const Graph model = ParseGraph("x = Input f32[2000] y = Unary(x) {kind=neg} return y");
  const auto drifting = [](const Node& node) {
    return Kernel{.name = "drifting",
                  .input_layouts = RowMajorInputs(node),
                  .output_layouts = RowMajorOutputs(node),
                  .bind = [](const Buffers& buffers) {
                    return [buffers, runs = 0.0F](Data /*data*/) mutable {
                      for (int i = 0; i < 2000; ++i)
                        static_cast<float*>(buffers.outputs[0])[i] =
                            runs - static_cast<const float*>(buffers.inputs[0])[i];
                      ++runs;
                    };
                  }};
  };
  EXPECT_THAT(BlameOf(model, Compile(model, {.rewrite = kOneDnn.rewrite,
                                             .kernels = {.override_kernel = drifting}}))
                  .site.nodes,
              IsSupersetOf({"y"}));
}

// Kernels for -x on 64 rows of 67.
constexpr int64_t kWidth = 67;
constexpr int64_t kCount = 64 * kWidth;
using Negation = void (*)(const float* x, float* y, float* scratch);

CheckResult CheckNegation(Negation negate) {
  const Graph model = ParseGraph(
      "x = Input f32[64,67] a = Unary(x) {kind=tanh} b = Unary(a) {kind=neg} y = Unary(b) "
      "{kind=exp} return y");
  const auto kernel_for = [negate](const Node& node) -> std::optional<Kernel> {
    if (node.op() != Op(Unary{UnaryKind::kNeg})) return std::nullopt;
    return Kernel{.name = "negation",
                  .input_layouts = RowMajorInputs(node),
                  .output_layouts = RowMajorOutputs(node),
                  .scratch_bytes = sizeof(float),
                  .bind = [negate](const Buffers& b) -> BoundKernel {
                    return [negate, b](Data /*data*/) {
                      negate(static_cast<const float*>(b.inputs[0]),
                             static_cast<float*>(b.outputs[0]), static_cast<float*>(b.scratch));
                    };
                  }};
  };
  return Check(model, Compile(model, {.rewrite = {"onednn", {{"RewriteForMKLDNN"}}},
                                      .kernels = {.override_kernel = kernel_for}}));
}

void Negate(const float* x, float* y, int64_t count) {
  std::transform(x, x + count, y, std::negate());
}

TEST(BlameTest, KernelsThatDamageAPartOfTheirBuffer) {
  const std::map<std::string, Negation> faults = {
      {"a last vector is not written",
       [](const float* x, float* y, float* /*scratch*/) { Negate(x, y, kCount - 3); }},
      {"a thread's share is not written",
       [](const float* x, float* y, float* /*scratch*/) { Negate(x, y, kCount / 2); }},
      {"a border is zero",
       [](const float* x, float* y, float* /*scratch*/) {
         Negate(x, y, kCount);
         for (int64_t i = 0; i < kCount; i += kWidth) y[i] = 0;
       }},
      {"scratch is read before it is written",
       [](const float* x, float* y, float* scratch) {
         Negate(x, y, kCount);
         y[0] += std::exchange(*scratch, 0);
       }},
  };
  for (const auto& [fault, negate] : faults) {
    const CheckResult result = CheckNegation(negate);
    ASSERT_TRUE(result.blame) << fault;
    EXPECT_EQ(format_as(*result.blame), "kernel negation at b") << fault;
  }
  EXPECT_EQ(CheckNegation([](const float* x, float* y, float* /*scratch*/) {
              Negate(x, y, kCount);
            }).verdict,
            Verdict::kEquivalent);
}

}  // namespace
}  // namespace netparity::test
