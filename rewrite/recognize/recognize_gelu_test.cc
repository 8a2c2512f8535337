#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numbers>
#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(RecognizeGeluTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value x = p.Activation(PickInts(Pick(0, 3), 1, 5), -6, 6);
    const auto scaled = [&](Value value, double factor) {
      return b.Mul(value, b.ScalarLike(x, factor));
    };
    const auto cube = [&] { return b.Apply(BinaryKind::kPow, x, b.ScalarLike(x, 3)); };
    const Value curve =
        PickBool()
            ? b.Apply(UnaryKind::kErf, b.Div(x, b.ScalarLike(x, std::numbers::sqrt2)))
            : b.Apply(UnaryKind::kTanh, scaled(b.Add(x, scaled(cube(), 0.044715)), 0.7978845608));
    const Value gate = b.Add(curve, b.ScalarLike(x, 1));
    const Value y = PickBool() ? scaled(b.Mul(x, gate), 0.5) : b.Mul(gate, scaled(x, 0.5));
    const Graph after = ExpectFiresAndKeepsResults("RecognizeGELU", p.Finish({y}), 1, 1e-7);
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("RecognizeGELU", R"(
      one = Constant f32[] {1}
      half = Constant f32[] {0.5}
      x = Input f32[4]
  )" + nodes,
                  reason);
}

TEST(RecognizeGeluTest, DeclinesNearMisses) {
  EXPECT_TRUE(DeclinesOn(
      "k = Constant f32[] {1.4142} a = Binary(x, k) {kind=div} e = Unary(a) {kind=erf} g = "
      "Binary(e, one) h = Binary(x, half) {kind=mul} y = Binary(h, g) {kind=mul} return y",
      "its constants are other ones"));
  EXPECT_TRUE(DeclinesOn(
      "k = Constant f32[] {1.41421356} a = Binary(x, k) {kind=div} e = Unary(a) {kind=erf} g = "
      "Binary(e, half) h = Binary(x, half) {kind=mul} y = Binary(h, g) {kind=mul} return y",
      "its constants are other ones"));
  EXPECT_TRUE(DeclinesOn(
      "k = Constant f32[] {1.41421356} a = Binary(x, k) {kind=div} e = Unary(a) {kind=erf} g = "
      "Binary(e, one) h = Binary(x, one) {kind=mul} y = Binary(h, g) {kind=mul} return y",
      "its constants are other ones"));
}

TEST(RecognizeGeluTest, DeclinesWhenAnInnerValueHasAnotherUse) {
  EXPECT_TRUE(DeclinesOn(
      "k = Constant f32[] {1.41421356} a = Binary(x, k) {kind=div} e = Unary(a) {kind=erf} g = "
      "Binary(e, one) h = Binary(x, half) {kind=mul} y = Binary(h, g) {kind=mul} return y, e",
      "an inner value is used elsewhere"));
}

TEST(RecognizeGeluTest, DeclinesInFloat64) {
  EXPECT_TRUE(
      DeclinesOn("d = Input f64[4] k = Constant f64[] {1.41421356} o = Constant f64[] {1} f = "
                 "Constant f64[] {0.5} a = Binary(d, k) {kind=div} e = Unary(a) {kind=erf} g = "
                 "Binary(e, o) h = Binary(d, f) {kind=mul} y = Binary(h, g) {kind=mul} return y",
                 "it is not in float32"));
}

}  // namespace
}  // namespace netparity::test
