#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

Value Normalized(GraphPicker& p, Value x) {
  const Shape channels = {x.shape()[1]};
  return p.b().Emit(BatchNorm{PickOf({1e-5F, 1e-3F, 0.0F})},
                    {x, p.Constant(channels), p.Constant(channels), p.Constant(channels),
                     p.Constant(channels, 0.01, 2)});
}

TEST(FuseConvBnTest, FiresAndKeepsResults) {
  ForAll(100, [] {
    GraphPicker p;
    const PickedLayer conv = PickConv(p, /*constant_weights=*/true);
    const Value y = Normalized(p, p.b().Emit(conv.op, conv.inputs));
    const Graph after = ExpectFiresAndKeepsResults("FuseConvBN", p.Finish({y}));
    Expect(ComputedNodeCount(after) == 1, "the batch norm is still there");
    const Value folded = after.outputs()[0].value;
    Expect(folded.name() == after.outputs()[0].name, "the value lost its name");
    Expect(folded.producer().sources().size() == 2, "a source was lost");
  });
}

TEST(FuseConvBnTest, LeavesSharedWeightsToTheirOtherReaders) {
  ForAll(30, [] {
    GraphPicker p;
    const PickedLayer conv = PickConv(p, /*constant_weights=*/true);
    const auto convolve = [&] { return p.b().Emit(conv.op, conv.inputs); };
    const Values outputs = {Normalized(p, convolve()), Normalized(p, Normalized(p, convolve())),
                            convolve(), conv.inputs[1]};
    ExpectFiresAndKeepsResults("FuseConvBN", p.Finish(outputs), 3);
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FuseConvBN", R"(
    x = Input f32[2,1,3,3]
    w = Constant f32[1,1,1,1] {2}
    v = Constant f32[1] {1}
    given = Input f32[1]
  )" + nodes,
                  reason);
}

TEST(FuseConvBnTest, DeclinesWhenTheConvolutionHasAnotherUse) {
  const std::string nodes = "c = Conv(x, w) y = BatchNorm(c, v, v, v, v) ";
  EXPECT_TRUE(DeclinesOn(nodes + "return y, c", "the layer's result is used elsewhere"));
  EXPECT_TRUE(
      DeclinesOn(nodes + "z = Binary(y, c) return z", "the layer's result is used elsewhere"));
}

TEST(FuseConvBnTest, DeclinesAcrossAPostOp) {
  EXPECT_TRUE(DeclinesOn("c = Conv(x, w) {post_ops=[Unary]} y = BatchNorm(c, v, v, v, v) return y",
                         "the layer has post-ops"));
}

TEST(FuseConvBnTest, DeclinesParametersThatMayChange) {
  EXPECT_TRUE(
      DeclinesOn("c = Conv(x, w, given) {has_bias=true} y = BatchNorm(c, v, v, v, v) return y",
                 "the layer's weights are not constant"));
  EXPECT_TRUE(DeclinesOn("c = Conv(x, w) y = BatchNorm(c, v, v, given, v) return y",
                         "the batch norm's parameters are not constant"));
}

TEST(FuseConvBnTest, DeclinesInTraining) {
  EXPECT_TRUE(DeclinesOn("c = Conv(x, w) y, m, s = BatchNormTraining(c, v, v) return y",
                         "the batch norm is in training mode"));
}

TEST(FuseConvBnTest, DeclinesAnInfiniteFactor) {
  EXPECT_TRUE(DeclinesOn(
      "z = Constant f32[1] {0} c = Conv(x, w) y = BatchNorm(c, v, v, v, z) {epsilon=0} return y",
      "the batch norm's factor is not finite"));
}

TEST(FuseConvBnTest, LeavesABatchNormBeforeAConvolution) {
  EXPECT_TRUE(
      DeclinesOn("n = BatchNorm(x, v, v, v, v) y = Conv(n, w) {pads_begin=[1,1]} return y", ""));
}

}  // namespace
}  // namespace netparity::test
