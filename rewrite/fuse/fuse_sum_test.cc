#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FuseSumTest, FiresAndKeepsResults) {
  ForAll(100, [] {
    GraphPicker p;
    PickedLayer layer = PickBool() ? PickConv(p, false) : PickLinear(p, false);
    // An activation before the sum must stay before it.
    if (PickBool()) PostOpsOf(layer.op)->steps.emplace_back(PickActivation());
    Values operands = {p.b().Emit(layer.op, layer.inputs), p.Parameter(layer.result)};
    if (PickBool()) std::swap(operands[0], operands[1]);
    const Graph after =
        ExpectFiresAndKeepsResults("FuseSum", p.Finish({p.b().Add(operands[0], operands[1])}));
    Expect(ComputedNodeCount(after) == 1, "the sum is still there");
  });
}

TEST(FuseSumTest, TakesWhicheverLayerIsFree) {
  ForAll(20, [] {
    GraphPicker p;
    const PickedLayer layer = PickLinear(p, true);
    const Values results = {p.b().Emit(layer.op, layer.inputs), p.b().Emit(layer.op, layer.inputs)};
    ExpectFiresAndKeepsResults("FuseSum",
                               p.Finish({p.b().Add(results[0], results[1]), results[Pick(0, 1)]}));
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FuseSum",
                  "x = Input f32[1,2,2,2] w = Input f32[2,2,1,1] c = Conv(x, w) " + nodes, reason);
}

TEST(FuseSumTest, DeclinesWhenTheLayerHasAnotherUse) {
  EXPECT_TRUE(DeclinesOn("y = Binary(c, x) return y, c", "the layer's result is used elsewhere"));
  EXPECT_TRUE(DeclinesOn("y = Binary(c, c) return y", "the layer's result is used elsewhere"));
}

TEST(FuseSumTest, DeclinesABroadcastEitherWay) {
  EXPECT_TRUE(DeclinesOn("s = Input f32[2] y = Binary(c, s) return y", "the operands broadcast"));
  EXPECT_TRUE(
      DeclinesOn("s = Input f32[3,2,2,2] y = Binary(s, c) return y", "the operands broadcast"));
}

TEST(FuseSumTest, LeavesOtherArithmetic) {
  EXPECT_TRUE(DeclinesOn("y = Binary(x, c) {kind=sub} return y", ""));
}

}  // namespace
}  // namespace netparity::test
