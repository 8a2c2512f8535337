#include <ATen/Context.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "benchmarks/fastrnns/registry.h"
#include "benchmarks/fastrnns/report.h"
#include "graph/error.h"
#include "graph/testing/matchers.h"
#include "rewrite/pipeline.h"

namespace netparity::bench {
namespace {

using test::FailsWith;

constexpr Sizes kSmall = {.steps = 5,
                          .layers = 2,
                          .input_size = 7,
                          .hidden_size = 20,
                          .batch = 3,
                          .shortest = 2,
                          .longest = 6,
                          .images = 2};

class RunnerTest : public testing::TestWithParam<size_t> {};

TEST_P(RunnerTest, GivesItsCounterpartsOutputsStatesAndGradients) {
  const RunnerEntry& entry = AllRunners()[GetParam()];
  const Verified verified = CreateAndVerify(entry, kSmall);
  const Workload& workload = verified.workload;
  EXPECT_EQ(workload.parameters.empty(), entry.name == "cudnn_layernorm");
  EXPECT_EQ(verified.runner->Results().size(),
            workload.graph.outputs().size() + workload.parameters.size());
}

INSTANTIATE_TEST_SUITE_P(, RunnerTest, testing::Range<size_t>(0, 20), [](const auto& instance) {
  return std::string(AllRunners()[instance.param].name);
});

TEST(VerifyTest, AWrongGradientIsRefusedAlthoughTheOutputsAreRight) {
  RunnerEntry wrong = *FindRunners({"py"})[0];
  wrong.create = [right = wrong.create](const Sizes& sizes) {
    Created created = right(sizes);
    created.eager = [eager = created.eager](EagerTensors inputs) {
      at::Tensor& bias = inputs.at("b_hh.0");
      bias = bias.add(bias.sub(bias.detach()).mul(0.001));
      return eager(inputs);
    };
    return created;
  };
  EXPECT_THAT([&] { CreateAndVerify(wrong, kSmall); },
              FailsWith("b_hh.0_grad is off by 1.0e-03", ErrorKind::kInternal));
}

TEST(RegistryTest, AnUnknownNameListsTheRest) {
  EXPECT_THAT([] { FindRunners({"jitt"}); }, FailsWith("unknown runner jitt; there are cudnn, "));
}

TEST(ScopeTest, SetsAndRestores) {
  WithVendor([] {
    WithoutVendor([] { EXPECT_FALSE(at::globalContext().userEnabledMkldnn()); });
    EXPECT_TRUE(at::globalContext().userEnabledMkldnn());
  });
  EXPECT_FALSE(at::globalContext().userEnabledMkldnn());
}

TEST(ReportTest, HasTheOriginalsForms) {
  const std::vector<GroupTimes> groups = {
      {"lstm", {{"jit", {1, 2}, {4, 4}}, {"cudnn_layernorm", {3}, {}}}}};
  EXPECT_THAT(
      Table(groups[0], ","),
      testing::HasSubstr(
          "             jit,             1.5,          0.7071,            None,               4,"));
  EXPECT_EQ(OssJson(groups),
            R"({"lstm":{"jit":1.5,"cudnn_layernorm":3.0},"lstm-backward":{"jit":4.0}})"
            "\n");
  EXPECT_THAT(
      PepJson(groups),
      testing::StartsWith(
          R"(Caffe2Observer {"type": "NET", "metric": "lstm-jit", "unit": "ms", "value": "1"})"));
}

}  // namespace
}  // namespace netparity::bench
