// Each of the oneDNN backend's own kernels, whether or not the rule would choose it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "check/data/inputs.h"
#include "equivalence_tests/harness.h"
#include "equivalence_tests/layers.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "runtime/context.h"

namespace netparity::test {

namespace {

class KernelTest : public OwnKernelTest, public testing::WithParamInterface<bool> {
 protected:
  static CompileOptions Choosing(const std::string& name) {
    CompileOptions options = PlacedOnly();
    options.kernels.choose = [name](const Node& /*node*/, std::span<const Operand> /*operands*/,
                                    std::span<const KernelChoice> choices) {
      // A node that has no such kernel takes its first.
      return (std::ranges::find(choices, name, &KernelChoice::name) - choices.begin()) %
             std::ssize(choices);
    };
    return options;
  }

  static void ExpectRight(const std::string& name, const Example& example) {
    const PickedThreads threads;
    const auto plan = ExpectEquivalent(example, Choosing(name));
    Expect(
        std::ranges::any_of(plan->schedule.steps,
                            [&](const Step& step) { return step.kernel.name.starts_with(name); }),
        name + " did not run");
  }

  // Of a node y, whose operand w is taken for a constant.
  static std::vector<std::string> Choices(const std::string& text, double weight = 1) {
    const Graph graph = ParseGraph(text + " return y");
    const Node& node = graph.outputs()[0].value.producer();
    std::vector<Operand> operands;
    for (const Value input : node.inputs()) {
      operands.push_back(
          {.layout = Layout::RowMajor(input.rank()), .store = std::make_shared<WeightStore>()});
      if (input.name() == "w") operands.back().constant = Tensor::Filled(input.type(), weight);
    }
    std::vector<std::string> names;
    std::ranges::transform(FindBackend("onednn").Choices(node, operands, Arithmetic::kF32),
                           std::back_inserter(names), &KernelChoice::name);
    return names;
  }

  static std::string FirstChoice(const std::string& text) { return Choices(text)[0]; }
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

TEST_P(KernelTest, MaxPool) {
  ForAll(60, [] {
    GraphPicker p(GetParam());
    const Ints kernel = PickInts(2, 2, 4);
    const Window window = {.strides = PickInts(2, 1, 3),
                           .pads_begin = PickInts(2, 0, 1),
                           .pads_end = PickInts(2, 0, 1)};
    const Value x =
        p.Activation({Pick(1, 3), PickOf<int64_t>({16, 17, 40, 96}), Pick(4, 20), Pick(4, 20)});
    ExpectRight("max_pool", p.Finish({p.b().Emit(Pool{PoolKind::kMax, kernel, window}, {x})}));
  });
}

TEST_P(KernelTest, SparseRow) {
  ForAll(60, [] { ExpectRight("sparse_row", PickProduct(GetParam(), 1)); });
}

TEST_P(KernelTest, CompactProduct) {
  ForAll(40, [] { ExpectRight("compact", PickCompactProduct(GetParam())); });
}

TEST_P(KernelTest, CompactTable) {
  ForAll(12, [] {
    GraphPicker p;
    const DType type = PickOf({DType::kBf16, DType::kF16, DType::kU8});
    const ValueRange range = IsFloat(type) ? ValueRange{-0.01, 0.01} : ValueRange{0, 255};
    const Tensor table =
        RandomTensor({WideType(type), {2000, 37}}, range, PickSeed()).ConvertedTo(type);
    const Value rows = p.Given(RandomTensor({PickOf({DType::kI64, DType::kI32}), {2, Pick(1, 400)}},
                                            {-2000, 1999}, PickSeed()));
    ExpectRight("compact",
                p.Finish({p.b().Emit(Gather{0},
                                     {p.b().Literal(table.ConvertedTo(WideType(type))), rows})}));
  });
}

TEST_P(KernelTest, SqueezeAndExcite) {
  ForAll(60, [] {
    GraphPicker p(GetParam());
    Builder& b = p.b();
    const Shape shape = {Pick(1, 3), PickOf<int64_t>({1, 7, 40}), PickOf<int64_t>({1, 31}),
                         PickOf<int64_t>({16, 17, 100})};
    const Value x = b.Transposed(p.Input(shape), {0, 3, 1, 2});
    const Value means = PickBool() ? b.Emit(Reduce{ReduceKind::kMean, {2, 3}}, {x})
                                   : b.Emit(Pool{PoolKind::kAverage, {shape[1], shape[2]}}, {x});
    const Value y = PickBool() ? b.Mul(x, means) : b.Mul(means, x);
    ExpectRight(PickOf({"channel_means", "channel_scale"}), p.Finish({y}));
  });
}

TEST_P(KernelTest, GatherInRuns) {
  ForAll(40, [] {
    GraphPicker p(GetParam());
    const int64_t axis = Pick(0, 2);
    Shape shape = {Pick(1, 3), Pick(1, 40), Pick(1, 5)};
    shape[axis] = Pick(12, 70);
    Ints picks = Iota(shape[axis]);
    picks.insert(picks.begin(), {2, 1});
    picks.push_back(Pick(0, shape[axis] - 1));
    const Value indices = p.b().Literal(Tensor::Of({std::ssize(picks)}, picks));
    const auto plan = ExpectEquivalent(
        p.Finish({p.b().Emit(Gather{axis}, {p.Activation(shape), indices})}), PlacedOnly());
    Expect(std::ranges::any_of(
               plan->schedule.steps,
               [](const Step& step) { return step.kernel.name == "loop:gather_runs"; }),
           "it went index by index");
  });
}

TEST_P(KernelTest, AShuffledImageStaysChannelsLast) {
  ForAll(20, [] {
    GraphPicker p(GetParam());
    Builder& b = p.b();
    const int64_t batch = Pick(1, 2);
    const int64_t groups = Pick(2, 3);
    const int64_t width = Pick(2, 20);
    const Value x = b.Transposed(p.Input({batch, 3, 5, groups * width}), {0, 3, 1, 2});
    const Value turned = b.Transposed(b.Reshaped(x, {batch, groups, width, 3, 5}), {0, 2, 1, 3, 4});
    const auto plan = ExpectEquivalent(
        p.Finish({b.Transposed(b.Reshaped(turned, x.shape()), {0, 2, 3, 1})}), PlacedOnly());
    Expect(std::ranges::count_if(plan->schedule.steps, &Step::is_reorder) == 1,
           "it went through row-major");
  });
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
    const int64_t hidden = PickOf<int64_t>({16, 48, 80, 272});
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
  EXPECT_EQ(conv("1,64,58,58", "64,64,3,3", "{dilations=[2,2]}"), "winograd_4x4");
  EXPECT_EQ(conv("1,64,58,58", "64,64,3,3", "{dilations=[2,1]}"), "onednn");
  EXPECT_EQ(conv("1,128,58,58", "128,4,3,3", "{groups=32}"), "winograd_4x4");
  EXPECT_EQ(conv("1,64,58,58", "64,1,3,3", "{groups=64}"), "depthwise");
  const auto row = [](const char* activation) {
    return FirstChoice(fmt::format(
        "x = Input f32[1,512] w = Input f32[99,512] a = Unary(x) {{kind={}}} y = Linear(a, w)",
        activation));
  };
  EXPECT_EQ(row("relu"), "sparse_row");
  EXPECT_NE(row("tanh"), "sparse_row");
  const auto pooled = [](int kernel, int width) {
    return FirstChoice(
        fmt::format("x = Input f32[1,128,4] w = Input f32[99,{1}] a = Unary(x) {{kind=relu}} "
                    "p = Pool(a) {{kind=average, kernel=[{0}]}} f = Reshape(p) {{shape=[1,{1}]}} y "
                    "= Linear(f, w)",
                    kernel, width));
  };
  EXPECT_EQ(pooled(1, 512), "sparse_row");
  EXPECT_NE(pooled(4, 128), "sparse_row");
  EXPECT_EQ(FirstChoice("x = Input f32[1,512] v = Input f32[99,512] y = Linear(x, v)"), "onednn");
}

TEST_F(RuleTest, StoresWeightsIn16BitsOnlyIfThatLosesNothing) {
  const auto is_compact = [](double weight, const char* shape = "[256,256]") {
    return Choices(fmt::format("x = Input f32[5,256] w = Input f32{} y = Linear(x, w)", shape),
                   weight)[0] == "compact";
  };
  for (const double weight : {1 + 0x1p-7, 0x1p100, 1 + 0x1p-10, 0x1p-24 * 1023})
    EXPECT_TRUE(is_compact(weight)) << weight;
  for (const double weight : {1 + 0x1p-11, 65536 + 64.0, 0x1p-25 * 1023, double{INFINITY}})
    EXPECT_FALSE(is_compact(weight)) << weight;
  EXPECT_FALSE(is_compact(1, "[8,256]"));
}

TEST_F(RuleTest, OffersDepthwiseOnlyForWhatItCanRun) {
  const auto offered = [](const char* x, const char* w, const char* conv, double weight = 1) {
    const std::string text = fmt::format(
        "x = Input f32[{}] w = Input f32[{}] s = Input f32[1,16,3,3] y = Conv{}", x, w, conv);
    return std::ranges::count(Choices(text, weight), "depthwise") == 1;
  };
  EXPECT_TRUE(offered("1,16,5,5", "16,1,3,3", "(x, w) {groups=16}"));
  EXPECT_FALSE(offered("1,16,5,5", "16,1,3,3", "(x, w) {groups=16}", INFINITY));
  EXPECT_FALSE(
      offered("1,16,5,5", "16,1,3,3", "(x, w, s) {groups=16, post_ops=[Binary{kind=add}]}"));
  EXPECT_FALSE(offered("1,16,5,5", "16,1,3,3", "(x, w) {groups=16, strides=[1,3]}"));
  EXPECT_FALSE(offered("1,16,5,5", "16,1,3,3", "(x, w) {groups=16, dilations=[2,2]}"));
  EXPECT_FALSE(offered("1,16,5,5", "16,1,3,4", "(x, w) {groups=16}"));
  EXPECT_FALSE(offered("1,16,5,5", "32,1,3,3", "(x, w) {groups=16}"));
  EXPECT_FALSE(offered("1,32,5,5", "32,2,3,3", "(x, w) {groups=16}"));
  EXPECT_FALSE(offered("1,15,5,5", "15,1,3,3", "(x, w) {groups=15}"));
}

// The suites' tolerance would let a poor exponential pass.
class PrecisionTest : public KernelTest {
 protected:
  static Tensor Activated(const char* kind, const std::vector<float>& x) {
    const Graph graph =
        ParseGraph(fmt::format("x = Input f32[{},1] w = Constant f32[1,1] {{1}} y = Linear(x, w) "
                               "{{post_ops=[Unary{{kind={}}}]}} return y",
                               x.size(), kind));
    return Context(Compile(graph, Choosing("direct")))
        .Run({{"x", Tensor::Of({std::ssize(x), 1}, x)}})
        .at("y");
  }
};

TEST_F(PrecisionTest, GeluErrsByAFewRoundingsOfItsInput) {
  std::vector<float> x;
  for (int i = -20000; i <= 20000; ++i) x.push_back(static_cast<float>(i) / 1000);
  const Tensor y = Activated("gelu", x);
  for (int64_t i = 0; i < y.size(); ++i)
    ASSERT_NEAR(y.At(i), x[i] * std::erfc(-x[i] / std::numbers::sqrt2) / 2, 4e-7 * std::abs(x[i]))
        << x[i];
}

TEST_F(PrecisionTest, SiluErrsByAFewRoundings) {
  std::vector<float> x;
  for (int i = -80000; i <= 80000; i += 7) x.push_back(static_cast<float>(i) / 1000);
  const Tensor y = Activated("silu", x);
  for (int64_t i = 0; i < y.size(); ++i) {
    const double expected = x[i] / (1 + std::exp(-static_cast<double>(x[i])));
    // Rounding the input by one place would move the result by |x| places.
    ASSERT_NEAR(y.At(i), expected, (4e-7 + (1e-7 * std::abs(x[i]))) * std::abs(expected)) << x[i];
  }
}

TEST_F(PrecisionTest, TanhErrsByAFewRoundingsAtEveryMagnitude) {
  std::vector<float> x;
  for (int i = -40000; i <= 3000; ++i)
    x.push_back(std::pow(10.0F, static_cast<float>(i) / 1000) * (i % 2 == 0 ? 1.0F : -1.0F));
  const Tensor y = Activated("tanh", x);
  for (int64_t i = 0; i < y.size(); ++i) {
    const double expected = std::tanh(static_cast<double>(x[i]));
    ASSERT_NEAR(y.At(i), expected, 4e-7 * std::abs(expected)) << x[i];
  }
}

TEST_F(PrecisionTest, AttentionsWeightsErrByAFewRoundingsDownToTheDenormals) {
  constexpr int64_t kCount = 8701;
  std::vector<float> q(kCount);
  for (int64_t i = 0; i < kCount; ++i) q[i] = static_cast<float>(-i) / 100;
  // The scores are q and 0, and the result is the first one's weight.
  const Graph graph = ParseGraph(
      "q = Input f32[8701,1] k = Constant f32[1,2] {1, 0} v = Constant f32[2,1] {1, 0} s = "
      "Constant f32[] {1} y = Attention(q, k, v, s) return y");
  const Tensor y =
      Context(Compile(graph, PlacedOnly())).Run({{"q", Tensor::Of({kCount, 1}, q)}}).at("y");
  for (int64_t i = 0; i < kCount; ++i) {
    const double expected = 1 / (1 + std::exp(-static_cast<double>(q[i])));
    ASSERT_NEAR(y.At(i), expected, 4e-7 * expected) << q[i];
  }
}

TEST_F(PrecisionTest, ADenormalWeightOfAnInfiniteValueGivesInfinity) {
  const Graph graph = ParseGraph(
      "v = Input f32[2,1] q = Constant f32[1,1] {-95} k = Constant f32[1,2] {1, 0} s = Constant "
      "f32[] {1} y = Attention(q, k, v, s) return y");
  const NamedTensors inputs = {{"v", Tensor::Of<float>({2, 1}, {INFINITY, 0})}};
  EXPECT_EQ(ExpectedOutputs(graph, inputs).at("y").At(0), INFINITY);
  EXPECT_EQ(Context(Compile(graph, PlacedOnly())).Run(inputs).at("y").At(0), INFINITY);
}

}  // namespace

}  // namespace netparity::test
