#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FuseActivationTest, FiresAndKeepsResults) {
  ForAll(100, [] {
    GraphPicker p;
    const PickedLayer layer = PickBool() ? PickConv(p, false) : PickLinear(p, false);
    Value y = p.b().Emit(layer.op, layer.inputs);
    const int count = static_cast<int>(Pick(1, 3));
    for (int i = 0; i < count; ++i) y = p.b().Emit(PickActivation(), {y});
    const Graph after = ExpectFiresAndKeepsResults("FuseActivation", p.Finish({y}), count);
    Expect(ComputedNodeCount(after) == 1, "an activation is still there");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FuseActivation",
                  "x = Input f32[1,2,2,2] w = Input f32[2,2,1,1] c = Conv(x, w) " + nodes, reason);
}

TEST(FuseActivationTest, DeclinesWhenTheLayerHasAnotherUse) {
  EXPECT_TRUE(DeclinesOn("y = Unary(c) return y, c", "the layer's result is used elsewhere"));
  EXPECT_TRUE(
      DeclinesOn("y = Unary(c) z = Binary(y, c) return z", "the layer's result is used elsewhere"));
}

TEST(FuseActivationTest, DeclinesANinthPostOp) {
  EXPECT_TRUE(DeclinesOn(
      "{post_ops=[Unary, Unary, Unary, Unary, Unary, Unary, Unary, Unary]} y = Unary(c) return y",
      "the layer has too many post-ops"));
}

TEST(FuseActivationTest, LeavesAFunctionThatCanMakeNan) {
  EXPECT_TRUE(DeclinesOn("y = Unary(c) {kind=sqrt} return y", ""));
}

}  // namespace
}  // namespace netparity::test
