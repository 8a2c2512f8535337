// Each of the oneDNN backend's own kernels, whether or not the rule would choose it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "equivalence_tests/harness.h"
#include "equivalence_tests/layers.h"
#include "graph/error.h"
#include "graph/text/text.h"

namespace netparity::test {

namespace {

class KernelTest : public OwnKernelTest, public testing::WithParamInterface<bool> {
 protected:
  static void ExpectRight(const std::string& name, const Example& example) {
    const PickedThreads threads;
    CompileOptions options = PlacedOnly();
    options.kernels.choose = [&](const Node& /*node*/, std::span<const Operand> /*operands*/,
                                 std::span<const KernelChoice> choices) {
      return std::ranges::find(choices, name, &KernelChoice::name) - choices.begin();
    };
    const auto plan = ExpectEquivalent(example, options);
    Expect(
        std::ranges::any_of(plan->schedule.steps,
                            [&](const Step& step) { return step.kernel.name.starts_with(name); }),
        name + " did not run");
  }

  // Of a node y, whose operand w is taken for a constant.
  static std::string FirstChoice(const std::string& text, double weight = 1) {
    const Graph graph = ParseGraph(text + " return y");
    const Node& node = graph.outputs()[0].value.producer();
    std::vector<Operand> operands;
    for (const Value input : node.inputs()) {
      operands.push_back({Layout::RowMajor(input.rank())});
      if (input.name() == "w") operands.back().constant = Tensor::Filled(input.type(), weight);
    }
    return FindBackend("onednn").Choices(node, operands, Arithmetic::kF32)[0].name;
  }
};

TEST_P(KernelTest, DirectConvolution) {
  ForAll(200, [] { ExpectRight("direct", PickDenseConv(GetParam())); });
}

TEST_P(KernelTest, DirectProduct) {
  ForAll(100, [] {
    ExpectRight("direct", PickProduct(GetParam(), PickOf<int64_t>({1, 2, 5, 13, 200})));
  });
}

TEST_P(KernelTest, Depthwise) {
  ForAll(120, [] { ExpectRight("depthwise", PickDepthwiseConv(GetParam())); });
}

TEST_P(KernelTest, SparseRow) {
  ForAll(60, [] { ExpectRight("sparse_row", PickProduct(GetParam(), 1)); });
}

TEST_P(KernelTest, WinogradOfThreeByThree) {
  ForAll(80, [] {
    ExpectRight(PickOf({"winograd_4x4", "winograd_2x2"}), PickWinogradConv(GetParam(), 3));
  });
}

TEST_P(KernelTest, WinogradOfFiveByFive) {
  ForAll(20, [] { ExpectRight("winograd_2x2", PickWinogradConv(GetParam(), 5)); });
}

TEST_P(KernelTest, Lstm) {
  ForAll(40, [] {
    GraphPicker p(GetParam());
    const int64_t batch = PickOf<int64_t>({1, 7, 20, 50});
    const int64_t in = PickChannels();
    const int64_t hidden = PickOf<int64_t>({16, 48, 80});
    const Values inputs = {p.Activation({Pick(1, 9), batch, in}),
                           p.Constant({4 * hidden, in}, -0.5, 0.5),
                           p.Constant({4 * hidden, hidden}, -0.3, 0.3),
                           p.Constant({4 * hidden}),
                           p.Parameter({batch, hidden}),
                           p.Parameter({batch, hidden})};
    ExpectRight("lstm", p.Finish(p.b().EmitAll(Lstm{}, inputs)));
  });
}

INSTANTIATE_TEST_SUITE_P(, KernelTest, testing::Bool(), [](const auto& instance) {
  return instance.param ? "non_finite" : "finite";
});

using RuleTest = KernelTest;

TEST_F(RuleTest, WeighsMultiplicationsAgainstWeights) {
  const auto conv = [](const char* x, const char* w, const char* more = "") {
    return FirstChoice(
        fmt::format("x = Input f32[{}] w = Input f32[{}] y = Conv(x, w) {}", x, w, more));
  };
  EXPECT_EQ(conv("1,64,58,58", "64,64,3,3"), "winograd_4x4");
  EXPECT_EQ(conv("1,512,9,9", "512,512,3,3"), "winograd_2x2");
  EXPECT_EQ(conv("16,512,9,9", "512,512,3,3"), "winograd_4x4");
  EXPECT_EQ(conv("1,64,31,31", "192,64,5,5"), "winograd_2x2");
  EXPECT_EQ(conv("1,3,230,230", "64,3,7,7", "{strides=[2,2]}"), "direct");
  EXPECT_EQ(conv("1,64,58,58", "64,64,3,3", "{dilations=[2,2]}"), "onednn");
  EXPECT_EQ(conv("1,64,58,58", "64,1,3,3", "{groups=64}"), "depthwise");
  EXPECT_EQ(conv("1,64,58,58", "128,1,3,3", "{groups=64}"), "onednn");
  EXPECT_EQ(conv("1,64,58,58", "64,2,3,3", "{groups=32}"), "onednn");
  EXPECT_EQ(conv("1,64,58,58", "64,1,3,4", "{groups=64}"), "onednn");
  EXPECT_EQ(conv("1,64,58,58", "64,1,3,3", "{groups=64, strides=[1,3]}"), "onednn");
  EXPECT_EQ(conv("1,15,58,58", "15,1,3,3", "{groups=15}"), "onednn");
  EXPECT_EQ(FirstChoice("x = Input f32[1,512] w = Input f32[99,512] y = Linear(x, w)"),
            "sparse_row");
  EXPECT_EQ(FirstChoice("x = Input f32[1,512] v = Input f32[99,512] y = Linear(x, v)"), "onednn");
}

TEST_F(RuleTest, DepthwiseTakesNeitherASumNorWeightsThatSpoilThePadding) {
  const std::string operands =
      "x = Input f32[1,16,5,5] w = Input f32[16,1,3,3] s = Input f32[1,16,3,3] ";
  EXPECT_EQ(FirstChoice(operands + "y = Conv(x, w) {groups=16}"), "depthwise");
  EXPECT_EQ(FirstChoice(operands + "y = Conv(x, w) {groups=16}", INFINITY), "onednn");
  EXPECT_EQ(FirstChoice(operands + "y = Conv(x, w, s) {groups=16, post_ops=[Binary{kind=add}]}"),
            "onednn");
}

}  // namespace

}  // namespace netparity::test
