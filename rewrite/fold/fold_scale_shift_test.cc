#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FoldScaleShiftTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const auto normalized = [&] {
      return b.Emit(LayerNorm{}, {p.Activation({3, 4}), p.Constant({4}), p.Constant({4})});
    };
    const auto convolved = [&] {
      const PickedLayer conv = PickConv(p, /*constant_weights=*/true);
      return b.Emit(conv.op, conv.inputs);
    };
    Value y =
        PickOf<std::function<Value()>>({normalized, convolved, [&] { return PickLayer(p); }})();
    const int steps = static_cast<int>(Pick(1, 3));
    for (int step = 0; step < steps; ++step) {
      const auto kind =
          PickOf({BinaryKind::kMul, BinaryKind::kAdd, BinaryKind::kSub, BinaryKind::kDiv});
      Shape shape(y.rank() - 1, 1);
      shape[0] = y.shape()[1];
      const Value constant = p.Constant(PickBool() ? shape : Shape(), -2, -0.5);
      y = kind != BinaryKind::kDiv && PickBool() ? b.Apply(kind, constant, y)
                                                 : b.Apply(kind, y, constant);
    }
    const Graph after = ExpectFiresAndKeepsResults("FoldScaleShift", p.Finish({y}), steps);
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

TEST(FoldScaleShiftTest, StartsAfreshInAnEndlessChain) {
  ForAll(1, [] {
    GraphPicker p;
    Value y = PickLayer(p);
    for (int step = 0; step < 40; ++step) y = p.b().Add(y, p.Constant({}));
    ExpectFiresAndKeepsResults("FoldScaleShift", p.Finish({y}), 32);
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FoldScaleShift", R"(
      x = Input f32[1,2,2,2]
      w = Constant f32[2,2,1,1] {1, 2, 3, 4}
      k = Constant f32[] {2}
      c = Conv(x, w)
  )" + nodes,
                  reason);
}

TEST(FoldScaleShiftTest, DeclinesAVectorOnTheWidth) {
  EXPECT_TRUE(DeclinesOn("v = Constant f32[2] {1, 2} y = Binary(c, v) return y",
                         "the constant does not lie along the channels"));
}

TEST(FoldScaleShiftTest, DeclinesARaisedRank) {
  EXPECT_TRUE(DeclinesOn("v = Constant f32[1,1,1,1,1] {2} y = Binary(c, v) {kind=mul} return y",
                         "the constant enlarges the result"));
}

TEST(FoldScaleShiftTest, DeclinesDivisionByZero) {
  EXPECT_TRUE(DeclinesOn("z = Constant f32[] {0} y = Binary(c, z) {kind=div} return y",
                         "the factor is not finite"));
}

TEST(FoldScaleShiftTest, DeclinesWhatTheLayerCannotTake) {
  EXPECT_TRUE(DeclinesOn("y = Binary(c, k) return y, c", "the layer's result is used elsewhere"));
  EXPECT_TRUE(DeclinesOn("r = Conv(x, w) {post_ops=[Unary]} y = Binary(r, k) return y",
                         "the layer has post-ops"));
  EXPECT_TRUE(DeclinesOn("r = Conv(x, x) y = Binary(r, k) return y",
                         "the layer's weights are not constant"));
}

TEST(FoldScaleShiftTest, LeavesAShiftBeforeAConvolutionAndAQuotientByIt) {
  EXPECT_TRUE(DeclinesOn("s = Binary(x, k) y = Conv(s, w) {pads_begin=[1,1]} return y", ""));
  EXPECT_TRUE(DeclinesOn("y = Binary(k, c) {kind=div} return y", ""));
}

}  // namespace
}  // namespace netparity::test
