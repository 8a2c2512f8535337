#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(RecognizeHardSwishTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value x = p.Activation(PickInts(Pick(0, 3), 1, 5), -6, 6);
    const auto clipped = [&] {
      return b.Emit(Unary{UnaryKind::kClip, 0, 6}, {b.Add(x, b.ScalarLike(x, 3))});
    };
    const Value y = PickBool()
                        ? b.Mul(b.Emit(Unary{UnaryKind::kHardSigmoid, 1.0F / 6, 0.5F}, {x}), x)
                        : b.Div(b.Mul(x, clipped()), b.ScalarLike(x, 6));
    const Graph after = ExpectFiresAndKeepsResults("RecognizeHardSwish", p.Finish({y}), 1, 1e-7);
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("RecognizeHardSwish", R"(
      x = Input f32[4]
  )" + nodes,
                  reason);
}

TEST(RecognizeHardSwishTest, DeclinesOnnxsDefaultSlope) {
  EXPECT_TRUE(DeclinesOn(
      "g = Unary(x) {kind=hard_sigmoid, alpha=0.2, beta=0.5} y = Binary(x, g) {kind=mul} return y",
      "its constants are other ones"));
}

TEST(RecognizeHardSwishTest, DeclinesWhenTheGateHasAnotherUse) {
  EXPECT_TRUE(
      DeclinesOn("g = Unary(x) {kind=hard_sigmoid, alpha=0.16666667, beta=0.5} y = Binary(x, g) "
                 "{kind=mul} return y, g",
                 "an inner value is used elsewhere"));
}

}  // namespace
}  // namespace netparity::test
