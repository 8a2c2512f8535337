// Every C++ name that docs/cpp.md lists as public, used as a program written against release 0.1.0
// would. Add to this file; a line that no longer compiles is a broken promise.

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "netparity/netparity.h"
#include "netparity/plugin.h"
#include "netparity/testing.h"

namespace netparity {
namespace {

using testing::ElementsAre;

Graph Negated() { return ParseGraph("x = Input f32[2000] y = Unary(x) {kind=neg} return y"); }

TEST(ReleaseTest, Errors) {
  const auto kind_of = [](const auto& fail) -> std::optional<ErrorKind> {
    try {
      fail();
    } catch (const Error& error) {
      EXPECT_STREQ(error.what(), "no 7");
      return error.kind();
    }
    return std::nullopt;
  };
  EXPECT_EQ(kind_of([] { Fail("no {}", 7); }), ErrorKind::kBadInput);
  EXPECT_EQ(kind_of([] { Require(false, "no {}", 7); }), ErrorKind::kBadInput);
  EXPECT_EQ(kind_of([] { FailUnsupported("no {}", 7); }), ErrorKind::kUnsupported);
  EXPECT_EQ(kind_of([] { throw Error(ErrorKind::kInternal, "no 7"); }), ErrorKind::kInternal);
}

TEST(ReleaseTest, Data) {
  const Shape shape = {2};
  const Tensor pair = Tensor::Of<float>(shape, {3, 3});
  EXPECT_EQ(pair, Tensor::Filled(TensorType{.dtype = DType::kF32, .shape = shape}, 3));
  EXPECT_EQ(pair, Tensor::Of(shape, std::vector<float>{3, 3}));
  Tensor copy = pair.Clone();
  copy.mutable_values<float>()[0] = 1;
  EXPECT_EQ(pair.values<float>()[0], 3);
  EXPECT_EQ(copy.type(), TensorType({copy.dtype(), copy.shape()}));
  EXPECT_EQ(copy.size(), 2);
  for (const DType dtype : {DType::kF64, DType::kI32, DType::kI64, DType::kBool})
    EXPECT_EQ(Tensor::Filled({dtype, {}}, 1).dtype(), dtype);
}

TEST(ReleaseTest, GraphsAndNodes) {
  Graph built;
  const Value x = built.AddInput("x", {DType::kF32, {2}});
  const Value k = built.AddConstant("k", Tensor::Of<float>({2}, {1, 2}));
  Builder b(built);
  built.AddOutput("y", b.Apply(UnaryKind::kRelu, b.Emit(Binary{BinaryKind::kAdd}, Values{x, k})));
  EXPECT_EQ(PrintGraph(ParseGraph(PrintGraph(built))), PrintGraph(built.Clone()));

  const Value y = built.outputs()[0].value;
  const Node& relu = y.producer();
  EXPECT_EQ(built.outputs()[0].name, "y");
  EXPECT_EQ(built.nodes().size(), 4);
  EXPECT_EQ(relu.op(), Op(Unary{.kind = UnaryKind::kRelu}));
  EXPECT_TRUE(relu.Is<Unary>() && relu.As<Unary>().kind == UnaryKind::kRelu);
  EXPECT_EQ(relu.name(), relu.output().name());
  EXPECT_THAT(relu.inputs(), ElementsAre(relu.input(0)));
  EXPECT_THAT(relu.outputs(), ElementsAre(y));
  EXPECT_THAT(built.inputs()[0].readers(), ElementsAre(&relu.input(0).producer()));
  EXPECT_TRUE(k.is_constant() && !relu.is_constant());
  EXPECT_EQ(y.type(), TensorType({y.dtype(), y.shape()}));
  EXPECT_EQ(y.rank(), 1);
  EXPECT_EQ(y.use_count(), 1);
}

template <typename... Ops>
bool AreOperators() {
  return (std::holds_alternative<Ops>(Op(Ops{})) && ...);
}

TEST(ReleaseTest, Operators) {
  EXPECT_TRUE((AreOperators<Input, Constant, Unary, Binary, Compare, Select, Cast, Dropout, Formula,
                            Conv, ConvTranspose, Pool, Linear, MatMul, Attention, Lstm, Gru,
                            BatchNorm, BatchNormTraining, GroupNorm, LayerNorm, Lrn, Softmax,
                            Reduce, ArgMax, CumSum, Identity, Copy, Reshape, Transpose, Concat,
                            Slice, Expand, Pad, Gather, GatherElements, GatherNd,
                            ConvWeightGradient, PoolGradient, BatchNormGradient>()));
}

Outcome SubtractFromZero(const Node& root) {
  if (root.op() != Op(Unary{UnaryKind::kNeg})) return NoMatch();
  if (root.output().rank() > 1) return Declined("");
  return Replace({&root},
                 [&](Builder& b) { return b.Sub(b.ScalarLike(root.input(0), 0), root.input(0)); });
}

class Subtractor final : public Backend {
 public:
  std::string_view name() const override { return "subtractor"; }
  std::string Description() const override { return "a constant minus a tensor"; }

  Support Supports(const Node& node) const override {
    return node.op() == Op(Binary{BinaryKind::kSub}) ? Support::Yes() : Support::No("no Sub");
  }

  Kernel Prepare(const Node& node, std::span<const Operand> operands) const override {
    const float from = operands[0].constant.value().values<float>()[0];
    const int64_t count = node.output().shape()[0];
    return {.name = "subtract",
            .input_layouts = RowMajorInputs(node),
            .output_layouts = RowMajorOutputs(node),
            .scratch_bytes = 0,
            .keeps_finite = true,
            .bind = [=](const Buffers& buffers) -> BoundKernel {
              return [=](Data /*data*/) {
                const std::span x(static_cast<const float*>(buffers.inputs[1]), count);
                std::ranges::transform(x, static_cast<float*>(buffers.outputs[0]),
                                       [=](float value) { return from - value; });
              };
            }};
  }
};

[[maybe_unused]] const bool kRegistered =
    RegisterBackend(std::make_unique<Subtractor>()) &&
    RegisterPass(Pass{.name = "SubtractFromZero",
                      .description = "-x is 0 - x",
                      .stages = {25},
                      .backend = "subtractor",
                      .run = ApplyEverywhere(SubtractFromZero)});

TEST(ReleaseTest, Plugins) {
  const CompiledModel model(Negated(), {.backend = "subtractor", .allow_fallback = false});
  EXPECT_EQ(model.TimesRewritten("SubtractFromZero"), 1);
  EXPECT_THAT(model, IsEquivalent());
  const Graph matrix = ParseGraph("x = Input f32[2,2] y = Unary(x) {kind=neg} return y");
  EXPECT_EQ(CompiledModel(matrix, {.backend = "subtractor"}).TimesRewritten("SubtractFromZero"), 0);
}

TEST(ReleaseTest, LoadingCompilingAndChecking) {
  LimitMemory(16e9);
  const Graph graph = LoadGraph("simple_fc", LoadSettings{.input_shapes = {{"data", {2, 10}}},
                                                          .dims = {{"batch", 2}},
                                                          .init = std::nullopt,
                                                          .live_weights = true});
  const CompiledModel model(graph, CompileSettings{.backend = "onednn",
                                                   .passes = std::nullopt,
                                                   .disabled_passes = {"FuseSum"},
                                                   .allow_fallback = false,
                                                   .bf16 = false});
  const NamedTensors inputs = {{"data", Tensor::Filled({DType::kF32, {2, 10}}, 0.5)}};
  EXPECT_EQ(model.Run(inputs).size(), 1);
  EXPECT_EQ(model.Check(CheckSettings{.inputs = inputs, .seed = 7}).verdict, Verdict::kEquivalent);
  EXPECT_THAT(graph.Clone(), IsEquivalentTo(graph, {.seed = 7}));

  const CheckReport report =
      CheckEquivalence(Negated(), ParseGraph("x = Input f32[2000] y = Unary(x) return y"));
  EXPECT_GT(report.verdict, Verdict::kInconclusive);
  EXPECT_EQ(report.verdict, Verdict::kMismatch);
  EXPECT_EQ(report.culprit + report.culprit_name, "candidate");
  EXPECT_THAT(report.nodes, ElementsAre("y"));
  EXPECT_FALSE(report.reasons.empty());
}

}  // namespace
}  // namespace netparity
