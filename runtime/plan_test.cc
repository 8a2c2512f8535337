#include "runtime/plan.h"

#include <thread>

#include "formats/caffe2/random_fills.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "models/models.h"
#include "runtime/context.h"

namespace netparity::test {
namespace {

const CompileOptions kOneDnn = {.rewrite = {.backend = "onednn"}, .allow_fallback = false};

TEST(PlanTest, ResNet50ReordersNothingAndFitsASmallArena) {
  const auto plan = Compile(ResNet50(1), kOneDnn);
  // Our own first convolution, which needs AVX2, reads the input as it is.
  EXPECT_EQ(MeasureCoverage(*plan).reorders, __builtin_cpu_supports("avx2") ? 0 : 1);
  EXPECT_LT(plan->memory.arena_bytes + plan->scratch_bytes, 16'000'000);
  for (const Step& step : plan->schedule.steps) {
    if (step.is_reorder || !step.node->Is<Conv>()) continue;
    EXPECT_FALSE(step.inputs[1].has_value())
        << "weights were not packed for " << Describe(*step.node);
    EXPECT_THAT(step.kernel.name, testing::Not(testing::StartsWith("ref"))) << Describe(*step.node);
    if (step.kernel.may_overwrite) {
      const std::vector<size_t>& offsets = plan->memory.offsets;
      EXPECT_EQ(offsets[step.inputs[*step.kernel.may_overwrite]->buffer],
                offsets[step.outputs[0].buffer]);
    }
  }
}

TEST(PlanTest, ContextsOnSeveralThreadsGiveWhatOneGivesAlone) {
  const auto plan = Compile(ResNet32(2), kOneDnn);
  const auto run = [&](uint32_t seed, int times) {
    Context context(plan);
    std::vector<NamedTensors> results(times);
    for (NamedTensors& result : results)
      result = context.Run({{"data", caffe2::UniformFill({2, 3, 32, 32}, -2, 2, seed)}});
    return results;
  };
  std::array<std::vector<NamedTensors>, 3> together;
  {
    std::vector<std::jthread> threads;
    threads.reserve(together.size());
    for (uint32_t i = 0; i < together.size(); ++i)
      threads.emplace_back([&, i] { together[i] = run(i, 10); });
  }
  for (uint32_t i = 0; i < together.size(); ++i)
    EXPECT_THAT(together[i], testing::Each(run(i, 1)[0]));
}

TEST(PlanTest, WithoutFallbackArithmeticOnTheReferenceIsRefused) {
  const Graph graph = ParseGraph("x = Input f32[1,4] y = Lrn(x) {size=2} return y");
  CompileOptions unplaced = kOneDnn;
  unplaced.rewrite.disabled_passes = {"RewriteForMKLDNN"};
  EXPECT_THAT([&] { Compile(graph, unplaced); },
              FailsWith("y: no pass placed it", ErrorKind::kUnsupported));
  EXPECT_EQ(Compile(graph, {unplaced.rewrite})->fallbacks.size(), 1);
}

TEST(PlanTest, InputsAndConstantsMayBeOutputs) {
  const auto plan = Compile(
      ParseGraph("x = Input f32[2] w = Constant i32[] {7} y = Unary(x) return x, w, y, again = y"),
      kOneDnn);
  const Tensor x = Tensor::Of<float>({2}, {-1, 1});
  const Tensor y = Tensor::Of<float>({2}, {0, 1});
  EXPECT_EQ(Context(plan).Run({{"x", x}}),
            NamedTensors({{"x", x}, {"w", Tensor::Of({}, {7})}, {"y", y}, {"again", y}}));
}

TEST(PlanTest, RefusesAPoolGradientWhoseListOfWindowsWouldNotFit) {
  Graph graph;
  const Value x = graph.AddInput("x", {DType::kF32, {1, 1, 3000, 3000}});
  const Value dy = graph.AddInput("dy", {DType::kF32, {1, 1, 2001, 2001}});
  graph.AddOutput("dx", graph.Add(PoolGradient{{PoolKind::kMax, {1000, 1000}}}, {x, dy}).output());
  EXPECT_THAT([&] { Compile(graph, {.rewrite = {.backend = "onednn"}}); },
              FailsWith("its windows", ErrorKind::kUnsupported));
}

}  // namespace
}  // namespace netparity::test
