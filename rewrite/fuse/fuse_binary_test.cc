#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FuseBinaryTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const PickedLayer layer = PickBool() ? PickConv(p, false) : PickLinear(p, false);
    const auto kind = PickOf({BinaryKind::kMul, BinaryKind::kSub, BinaryKind::kDiv});
    Values operands = {b.Emit(layer.op, layer.inputs), p.Parameter(layer.result, 0.5, 2)};
    if (kind == BinaryKind::kMul && PickBool()) std::swap(operands[0], operands[1]);
    const Graph after =
        ExpectFiresAndKeepsResults("FuseBinary", p.Finish({b.Emit(Binary{kind}, operands)}));
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FuseBinary", R"(
      x = Input f32[2,2]
      c = MatMul(x, x)
  )" + nodes,
                  reason);
}

TEST(FuseBinaryTest, DeclinesTheLayerOnTheRightOfADifference) {
  EXPECT_TRUE(
      DeclinesOn("y = Binary(x, c) {kind=sub} return y", "the layer's result is on the right"));
}

TEST(FuseBinaryTest, DeclinesABroadcast) {
  EXPECT_TRUE(DeclinesOn("v = Input f32[2] y = Binary(c, v) {kind=mul} return y",
                         "the operands broadcast"));
}

TEST(FuseBinaryTest, DeclinesWhenTheLayerHasAnotherUse) {
  EXPECT_TRUE(
      DeclinesOn("y = Binary(c, c) {kind=mul} return y", "the layer's result is used elsewhere"));
}

}  // namespace
}  // namespace netparity::test
