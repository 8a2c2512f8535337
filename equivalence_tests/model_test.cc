// Whole models: the CPU net against the rewritten net, over generated inputs and batch sizes.

#include <algorithm>
#include <ranges>

#include "check/data/inputs.h"
#include "check/data/live_weights.h"
#include "equivalence_tests/harness.h"
#include "models/models.h"
#include "runtime/workspace.h"

namespace netparity::test {
namespace {

struct Subject {
  const char* model;
  int cases;
  int64_t largest_batch;
  // What the full pipeline must do to it.
  int folds;
  int sums;
  int activations;
};

constexpr auto kSubjects = std::to_array<Subject>({
    {"simple_fc", 20, 16, 0, 0, 0},
    {"double_matmul", 20, 16, 0, 0, 0},
    {"simple_relu", 20, 16, 0, 0, 0},
    {"simple_mlp", 20, 16, 0, 0, 2},
    {"simple_cnn", 10, 8, 1, 0, 1},
    {"alexnet", 2, 3, 0, 0, 8},
    {"simple_resnet", 6, 8, 15, 6, 13},
    {"complex_resnet", 2, 3, 53, 16, 49},
    {"resnet32", 6, 8, 33, 15, 31},
    {"resnet50", 2, 3, 53, 16, 49},
    {"mobilenet_v2", 1, 2, 52, 10, 35},
});

class ModelTest : public BackendTest,
                  public testing::WithParamInterface<std::tuple<Subject, bool>> {
 protected:
  static const Subject& subject() { return std::get<0>(GetParam()); }

  static Example PickExample() {
    Graph graph = FindBuiltInModel(subject().model)->build(Pick(1, subject().largest_batch));
    const uint64_t seed = PickSeed();
    Note("batch " + std::to_string(graph.inputs()[0].shape()[0]));
    // Calibrated on other inputs than it is tested with.
    if (std::get<1>(GetParam()))
      graph = WithLiveWeights(graph, MakeInputs(graph, {.seed = seed}, 1), seed);
    NamedTensors inputs = MakeInputs(graph, {.seed = seed});
    return {std::move(graph), std::move(inputs)};
  }
};

NamedTensors FetchOutputs(const Workspace& workspace, const Graph& graph) {
  NamedTensors outputs;
  for (const auto& [name, value] : graph.outputs()) outputs.emplace(name, workspace.Fetch(name));
  return outputs;
}

TEST_P(ModelTest, PlacedInOneWorkspace) {
  ForAll(subject().cases, [] {
    const auto [graph, inputs] = PickExample();
    Workspace workspace;
    workspace.RunNet(Net(InitNetOf(graph)));
    workspace.Feed("data", inputs.at("data"));
    workspace.RunNet(Net(graph));
    const NamedTensors on_cpu = FetchOutputs(workspace, graph);
    for (const auto& [name, value] : on_cpu) workspace.Feed(name, Tensor());

    Net placed(graph, PlacedOnly());
    workspace.RunNet(placed);
    ExpectNo(FindWorkElsewhere(*placed.plan()));
    ExpectNo(FindDifference(FetchOutputs(workspace, graph),
                            TestingTheReference() ? ExpectedOutputs(graph, inputs) : on_cpu,
                            kSuiteTolerance));
  });
}

TEST_P(ModelTest, FullyOptimized) {
  ForAll(subject().cases, [] {
    const auto plan = ExpectEquivalent(PickExample(), FullyOptimized());
    Expect(CountRewrites(*plan, "FuseConvBN") == subject().folds, "batch norms were left");
    Expect(CountRewrites(*plan, "FuseSum") == subject().sums, "sums were left");
    Expect(CountRewrites(*plan, "FuseActivation") == subject().activations,
           "activations were left");

    const std::vector<Step>& steps = plan->schedule.steps;
    const auto is_conv = [](const Step& step) { return !step.is_reorder && step.node->Is<Conv>(); };
    const auto first = std::ranges::find_if(steps, is_conv);
    const auto last = std::ranges::find_if(std::views::reverse(steps), is_conv).base();
    Expect(first >= last || std::none_of(first, last, std::mem_fn(&Step::is_reorder)),
           "a reorder stands between convolutions");
  });
}

INSTANTIATE_TEST_SUITE_P(, ModelTest,
                         testing::Combine(testing::ValuesIn(kSubjects), testing::Bool()),
                         [](const auto& instance) {
                           return std::string(std::get<0>(instance.param).model) +
                                  (std::get<1>(instance.param) ? "_live" : "_default");
                         });

}  // namespace
}  // namespace netparity::test
