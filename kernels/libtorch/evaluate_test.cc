#include "kernels/libtorch/evaluate.h"

#include <ATen/Context.h>

#include <algorithm>

#include "graph/testing/matchers.h"
#include "graph/text/text.h"

namespace netparity::test {
namespace {

TEST(EvaluateTest, VendorLibrariesAreOffOutsideTheEagerBaseline) {
  EvaluateOp(Unary{}, {Tensor::Of({1}, {1.0F})});
  EXPECT_FALSE(at::globalContext().userEnabledMkldnn());
  EXPECT_FALSE(at::globalContext().userEnabledNNPACK());
  {
    const ScopedEagerOneDnn eager;
    EXPECT_TRUE(at::globalContext().userEnabledMkldnn());
  }
  EXPECT_FALSE(at::globalContext().userEnabledMkldnn());
}

TEST(EvaluateTest, Float64KeepsWhatFloat32Rounds) {
  const Graph graph = ParseGraph(R"(
    x = Input f32[]
    big = Constant f32[] {1e10}
    sum = Binary(x, big) {kind=add}
    y = Binary(sum, big) {kind=sub}
    return y)");
  const NamedTensors inputs = {{"x", Tensor::Of({}, {1.0F})}};
  EXPECT_EQ(Evaluate(graph, inputs).at("y"), Tensor::Of({}, {0.0F}));
  EXPECT_EQ(Evaluate(graph, inputs, Precision::kFloat64).at("y"), Tensor::Of({}, {1.0}));
}

TEST(EvaluateTest, ARecipeIsRoundedOnlyAtItsEnd) {
  const Graph graph = ParseGraph(R"(
    one = Constant f32[] {1}
    big = Constant f32[] {1e10}
    sum = Binary(one, big) {kind=add}
    y = Binary(sum, big) {kind=sub}
    return y)");
  EXPECT_EQ(EvaluateConstant(graph.outputs()[0].value), Tensor::Of({}, {1.0F}));
}

TEST(EvaluateTest, DropoutKeepsItsShareAndFollowsItsSeed) {
  const Tensor ones = Tensor::Filled({DType::kF32, {10000}}, 1);
  const auto drop = [&](int64_t seed) {
    return EvaluateOp(Dropout{0.75F}, {ones, Tensor::Of({}, {seed})});
  };
  const Tensors results = drop(1);
  const auto kept = std::ranges::count(results[1].values<bool>(), true);
  EXPECT_NEAR(kept, 2500, 200);
  EXPECT_EQ(std::ranges::count(results[0].values<float>(), 4.0F), kept);
  EXPECT_EQ(drop(1), results);
  EXPECT_NE(drop(2), results);
}

TEST(EvaluateTest, NamesAMissingOrMisshapenInput) {
  const Graph graph = ParseGraph("x = Input f32[2] return x");
  EXPECT_THAT([&] { Evaluate(graph, {}); }, FailsWith("no value is given for the input x"));
  EXPECT_THAT([&] { Evaluate(graph, {{"x", Tensor()}}); },
              FailsWith("x must be f32[2], got f32[0]"));
}

TEST(EvaluateTest, RemaindersAreExactWhereTheQuotientOverflows) {
  const auto rest = [](BinaryKind kind, DType dtype, double a, double b) {
    // Long enough for ATen's vector code.
    const TensorType type = {dtype, {64}};
    return EvaluateOp(Binary{kind}, {Tensor::Filled(type, a), Tensor::Filled(type, b)})[0].At(0);
  };
  for (const BinaryKind kind : {BinaryKind::kFmod, BinaryKind::kMod}) {
    EXPECT_EQ(rest(kind, DType::kF32, 0x1p100, 0x3p-100), 0x1p-100);
    EXPECT_EQ(rest(kind, DType::kF64, 1e308, 0.5), 0);
    EXPECT_EQ(rest(kind, DType::kI32, INT32_MIN, -1), 0);
    EXPECT_THAT([&] { rest(kind, DType::kI32, 1, 0); }, FailsWith("divided by zero"));
  }
  EXPECT_THAT([&] { rest(BinaryKind::kDiv, DType::kI32, INT32_MIN, -1); }, FailsWith("overflows"));
}

}  // namespace
}  // namespace netparity::test
