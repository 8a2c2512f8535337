#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(RecognizeAttentionTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const int64_t heads = Pick(1, 3);
    const Ints n = PickInts(4, 1, 6);
    const auto scaled = [&](Value x) {
      return PickBool() ? x
                        : b.Apply(PickOf({BinaryKind::kMul, BinaryKind::kDiv}), x,
                                  b.ScalarLike(x, PickOf({0.3, -2.0})));
    };
    Value scores = scaled(b.Emit(MatMul{}, {scaled(p.Activation({heads, n[0], n[1]})),
                                            scaled(p.Activation({heads, n[1], n[2]}))}));
    if (PickBool()) scores = b.Add(scores, p.Input(PickBroadcastable(scores.shape())));
    Value weights = b.Emit(Softmax{2}, {scores});
    if (PickBool())
      weights = b.Emit(Select{}, {b.Emit(Compare{CompareKind::kNotEqual}, {weights, weights}),
                                  b.ScalarLike(weights, 0), weights});
    const Graph after = ExpectFiresAndKeepsResults(
        "RecognizeAttention",
        p.Finish({b.Emit(MatMul{}, {weights, p.Activation({heads, n[2], n[3]})})}));
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("RecognizeAttention", R"(
      x = Input f32[2,4,4]
      flat = Input f32[4,4]
  )" + nodes,
                  reason);
}

TEST(RecognizeAttentionTest, DeclinesASoftmaxOverTheQueries) {
  EXPECT_TRUE(DeclinesOn("s = MatMul(x, x)  w = Softmax(s) {axis=1} y = MatMul(w, x) return y",
                         "the softmax is not over the keys"));
}

TEST(RecognizeAttentionTest, DeclinesBroadcasts) {
  EXPECT_TRUE(DeclinesOn("s = MatMul(x, x)  w = Softmax(s) {axis=2} y = MatMul(w, flat) return y",
                         "the leading axes broadcast"));
  EXPECT_TRUE(
      DeclinesOn("s = MatMul(x, x) m = Input f32[3,2,4,4] t = Binary(s, m) w = Softmax(t) {axis=3} "
                 "y = MatMul(w, x) return y",
                 "the mask is larger than the scores"));
}

TEST(RecognizeAttentionTest, DeclinesAScaleOfZero) {
  EXPECT_TRUE(
      DeclinesOn("s = MatMul(x, x) k = Constant f32[] {0} t = Binary(s, k) {kind=mul} w = "
                 "Softmax(t) {axis=2} y = MatMul(w, x) return y",
                 "the scale is zero or not finite"));
}

TEST(RecognizeAttentionTest, DeclinesWhenAnInnerValueHasAnotherUse) {
  EXPECT_TRUE(DeclinesOn("s = MatMul(x, x)  w = Softmax(s) {axis=2} y = MatMul(w, x) return y, w",
                         "an inner value is used elsewhere"));
  EXPECT_TRUE(DeclinesOn("s = MatMul(x, x)  w = Softmax(s) {axis=2} y = MatMul(w, s) return y",
                         "an inner value is used elsewhere"));
}

}  // namespace
}  // namespace netparity::test
