// NNPACK has only some convolutions, so the other suites, which want all work on the backend, do
// not suit it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <optional>

#include "check/check.h"
#include "check/data/live_weights.h"
#include "equivalence_tests/harness.h"
#include "models/models.h"

namespace netparity::test {
namespace {

class NnpackTest : public BackendTest {
 protected:
  void SetUp() override {
    if (FindBackend("nnpack").InstructionSet() == "none") GTEST_SKIP() << "NNPACK needs AVX2";
  }
};

TEST_F(NnpackTest, ConvolutionsWithAndWithoutRelu) {
  ForAll(200, [] {
    GraphPicker p(/*non_finite=*/Pick(0, 3) == 3);
    const Ints kernel = PickBool() ? Ints(2, PickOf({3, 1})) : PickInts(2, 2, 7);
    const Ints pads = {Pick(0, kernel[0] - 1), Pick(0, kernel[1] - 1)};
    const int64_t in = PickChannels();
    const int64_t out = PickChannels();
    Value y = p.b().Emit(
        Conv{.window = {.pads_begin = pads, .pads_end = pads}, .has_bias = true},
        {p.Input({PickOf({1, 2, 17}), in, kernel[0] + Pick(0, 9), kernel[1] + Pick(0, 9)}),
         p.Parameter({out, in, kernel[0], kernel[1]}, -0.1, 0.1), p.Constant({out})});
    const bool has_relu = PickBool();
    if (has_relu) y = p.b().Apply(UnaryKind::kRelu, y);
    const Example example = p.Finish({y});
    const auto plan = Compile(example.graph, FullyOptimized());
    Expect(CountRewrites(*plan, "AddNNPACK") == 1 &&
               CountRewrites(*plan, "FuseNNPACKConvRelu") == (has_relu ? 1 : 0),
           "a pass did not fire");
    Expect(plan->schedule.steps.back().kernel.name == "nnpack", "it ran elsewhere");
    ExpectNo(FindMismatch(example, plan));
  });
}

TEST_F(NnpackTest, Models) {
  for (const Graph& given : {AlexNet(1), SimpleResNet(2)}) {
    const Graph model = WithLiveWeights(given, MakeInputs(given), 1);
    const auto plan = Compile(model, FullyOptimized());
    EXPECT_GE(CountRewrites(*plan, "FuseNNPACKConvRelu"), 4);
    EXPECT_EQ(Check(model, plan, {.most_runs = 4}).verdict, Verdict::kEquivalent);
    EXPECT_EQ(FindMismatch({model.Clone(), MakeInputs(model)}, plan), std::nullopt);
  }
}

}  // namespace
}  // namespace netparity::test
