#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(RecognizeLayerNormTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value x = p.Activation(PickInts(Pick(1, 4), 2, 6), -0.1, 0.1);
    const Reduce mean = {ReduceKind::kMean, {x.rank() - 1}};
    const Value centred = b.Sub(x, b.Emit(mean, {x}));
    const Value square = PickBool() ? b.Mul(centred, centred)
                                    : b.Apply(BinaryKind::kPow, centred, b.ScalarLike(x, 2));
    const Value deviation =
        b.Apply(UnaryKind::kSqrt,
                b.Add(b.Emit(mean, {square}), b.ScalarLike(x, PickOf({1e-5, 1e-12, 0.1}))));
    const Value y = PickBool() ? b.Div(centred, deviation)
                               : b.Mul(b.Div(b.ScalarLike(x, 1), deviation), centred);
    const Graph after = ExpectFiresAndKeepsResults("RecognizeLayerNorm", p.Finish({y}));
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("RecognizeLayerNorm", R"(
      x = Input f32[4,4]
  )" + nodes,
                  reason);
}

TEST(RecognizeLayerNormTest, DeclinesOtherAxes) {
  EXPECT_TRUE(
      DeclinesOn("m = Reduce(x) {kind=mean, axes=[0]} d = Binary(x, m) {kind=sub} q = Binary(d, d) "
                 "{kind=mul} v = Reduce(q) {kind=mean, axes=[1]} e = Constant f32[] {0.001} s = "
                 "Binary(v, e) r = Unary(s) {kind=sqrt} y = Binary(d, r) {kind=div} return y",
                 "the means are not over the last axis alone"));
  EXPECT_TRUE(
      DeclinesOn("m = Reduce(x) {kind=mean, axes=[1]} d = Binary(x, m) {kind=sub} q = Binary(d, d) "
                 "{kind=mul} v = Reduce(q) {kind=mean, axes=[0,1]} e = Constant f32[] {0.001} s = "
                 "Binary(v, e) r = Unary(s) {kind=sqrt} y = Binary(d, r) {kind=div} return y",
                 "the means are not over the last axis alone"));
}

TEST(RecognizeLayerNormTest, DeclinesARaisedRank) {
  EXPECT_TRUE(
      DeclinesOn("m = Reduce(x) {kind=mean, axes=[1]} d = Binary(x, m) {kind=sub} q = Binary(d, d) "
                 "{kind=mul} v = Reduce(q) {kind=mean, axes=[1]} e = Constant f32[1,1,1] {0.001} s "
                 "= Binary(v, e) r = Unary(s) {kind=sqrt} y = Binary(d, r) {kind=div} return y",
                 "a constant raises the rank"));
}

TEST(RecognizeLayerNormTest, DeclinesANegativeEpsilon) {
  EXPECT_TRUE(
      DeclinesOn("m = Reduce(x) {kind=mean, axes=[1]} d = Binary(x, m) {kind=sub} q = Binary(d, d) "
                 "{kind=mul} v = Reduce(q) {kind=mean, axes=[1]} e = Constant f32[] {-0.001} s = "
                 "Binary(v, e) r = Unary(s) {kind=sqrt} y = Binary(d, r) {kind=div} return y",
                 "the epsilon is negative or no float32"));
}

TEST(RecognizeLayerNormTest, DeclinesWhenAnInnerValueHasAnotherUse) {
  EXPECT_TRUE(
      DeclinesOn("m = Reduce(x) {kind=mean, axes=[1]} d = Binary(x, m) {kind=sub} q = Binary(d, d) "
                 "{kind=mul} v = Reduce(q) {kind=mean, axes=[1]} e = Constant f32[] {0.001} s = "
                 "Binary(v, e) r = Unary(s) {kind=sqrt} y = Binary(d, r) {kind=div} return y, m",
                 "an inner value is used elsewhere"));
}

}  // namespace
}  // namespace netparity::test
