#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(RecognizeSiluTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value x = p.Activation(PickInts(Pick(0, 3), 1, 5), -8, 8);
    const Value gate = b.Apply(UnaryKind::kSigmoid, x);
    const Graph after = ExpectFiresAndKeepsResults(
        "RecognizeSiLU", p.Finish({PickBool() ? b.Mul(x, gate) : b.Mul(gate, x)}));
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("RecognizeSiLU", R"(
      x = Input f32[4]
      z = Input f32[4]
      s = Unary(x) {kind=sigmoid}
  )" + nodes,
                  reason);
}

TEST(RecognizeSiluTest, DeclinesWhenTheSigmoidHasAnotherUse) {
  EXPECT_TRUE(
      DeclinesOn("y = Binary(x, s) {kind=mul} return y, s", "an inner value is used elsewhere"));
}

TEST(RecognizeSiluTest, DeclinesAnotherFactor) {
  EXPECT_TRUE(DeclinesOn(
      "k = Constant f32[] {2} t = Binary(x, k) {kind=mul} y = Binary(t, s) {kind=mul} return y",
      "its constants are other ones"));
}

TEST(RecognizeSiluTest, DeclinesARaisedRank) {
  EXPECT_TRUE(DeclinesOn(
      "k = Constant f32[1,1] {1} t = Binary(x, k) {kind=mul} y = Binary(t, s) {kind=mul} return y",
      "a constant raises the rank"));
}

TEST(RecognizeSiluTest, LeavesAGateOnAnotherValue) {
  EXPECT_TRUE(DeclinesOn("y = Binary(z, s) {kind=mul} return y", ""));
}

}  // namespace
}  // namespace netparity::test
