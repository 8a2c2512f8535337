#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(RecognizeRmsNormTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value x = p.Activation(PickInts(Pick(1, 3), 2, 5));
    const Value square =
        PickBool() ? b.Mul(x, x) : b.Apply(BinaryKind::kPow, x, b.ScalarLike(x, 2));
    const Value mean = b.Emit(Reduce{ReduceKind::kMean, {x.rank() - 1}}, {square});
    const Value root =
        b.Apply(UnaryKind::kSqrt, b.Add(mean, b.ScalarLike(x, PickOf({1e-5, 0.25}))));
    Value y = PickBool() ? b.Div(x, root) : b.Mul(x, b.Div(b.ScalarLike(x, 1), root));
    if (PickBool()) {
      const Value gain = p.Parameter({x.shape().back()});
      y = PickBool() ? b.Mul(gain, y) : b.Mul(y, gain);
    }
    const Graph after = ExpectFiresAndKeepsResults("RecognizeRMSNorm", p.Finish({y}));
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& axis, const std::string& epsilon,
                                    const std::string& results, const std::string& reason) {
  return Declines(
      "RecognizeRMSNorm",
      "x = Input f32[4,4] q = Binary(x, x) {kind=mul} m = Reduce(q) {kind=mean, axes=[" + axis +
          "]} e = Constant " + epsilon +
          " s = Binary(m, e) r = Unary(s) {kind=sqrt} y = Binary(x, r) {kind=div} return " +
          results,
      reason);
}

TEST(RecognizeRmsNormTest, DeclinesWhatIsNoNormOfRows) {
  EXPECT_TRUE(DeclinesOn("0", "f32[] {0.001}", "y", "the means are not over the last axis alone"));
  EXPECT_TRUE(DeclinesOn("1", "f32[] {-0.001}", "y", "the epsilon is negative or no float32"));
  EXPECT_TRUE(DeclinesOn("1", "f32[1,1,1] {0.001}", "y", "a constant raises the rank"));
  EXPECT_TRUE(DeclinesOn("1", "f32[] {0.001}", "y, r", "an inner value is used elsewhere"));
}

TEST(RecognizeRmsNormTest, LeavesAFactorForEachRowOutside) {
  ForAll(1, [] {
    GraphPicker p;
    const Value x = p.Input({4, 4});
    const Value normal = RmsNorm{}.Decompose(p.b(), {x, p.Constant({4, 1})})[0];
    Expect(
        ComputedNodeCount(ExpectFiresAndKeepsResults("RecognizeRMSNorm", p.Finish({normal}))) == 2,
        "the product is gone");
  });
}

}  // namespace
}  // namespace netparity::test
