#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(RecognizeRotationTest, FiresOnASumWithTheHalvesSwapped) {
  ForAll(40, [] {
    GraphPicker p;
    Builder& b = p.b();
    const int64_t half = Pick(1, 4);
    const Value x = p.Activation({2, 3, 2 * half});
    const Shape table = {PickOf<int64_t>({1, 3}), 2 * half};
    const auto either = [&](BinaryKind kind, Value one, Value other) {
      return PickBool() ? b.Apply(kind, one, other) : b.Apply(kind, other, one);
    };
    const Value swapped = b.Emit(
        Concat{2}, {b.Apply(UnaryKind::kNeg, b.Sliced(x, 2, half, half)), b.Sliced(x, 2, 0, half)});
    const Value y = either(BinaryKind::kAdd, either(BinaryKind::kMul, x, p.Parameter(table)),
                           either(BinaryKind::kMul, swapped, p.Parameter(table)));
    Expect(ComputedNodeCount(ExpectFiresAndKeepsResults("RecognizeRotation", p.Finish({y}))) == 1,
           "more than one node is left");
  });
}

TEST(RecognizeRotationTest, FiresOnHalvesThatAreJoined) {
  ForAll(40, [] {
    GraphPicker p;
    Builder& b = p.b();
    const int64_t half = Pick(1, 4);
    const int64_t rest = Pick(0, 2);
    const Value x = p.Activation({3, (2 * half) + rest});
    const Value front = b.Sliced(x, 1, 0, half);
    const Value back = b.Sliced(x, 1, half, half);
    const Value cosines = p.Parameter({3, half});
    const Value sines = p.Parameter({3, half});
    Values parts = {b.Sub(b.Mul(front, cosines), b.Mul(sines, back)),
                    PickBool() ? b.Add(b.Mul(back, cosines), b.Mul(front, sines))
                               : b.Add(b.Mul(sines, front), b.Mul(cosines, back))};
    if (rest > 0) parts.push_back(b.Sliced(x, 1, 2 * half, rest));
    const Graph after =
        ExpectFiresAndKeepsResults("RecognizeRotation", p.Finish({b.Emit(Concat{1}, parts)}));
    Expect(ComputedNodeCount(after) == (rest > 0 ? 4 : 1), "other nodes are left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& swap, const std::string& table,
                                    const std::string& results, const std::string& reason) {
  return Declines("RecognizeRotation",
                  "x = Input f32[3,4] t = Input " + table +
                      " front = Slice(x) {starts=[0,0], steps=[1,1], shape=[3,2]} back = Slice(x) "
                      "{starts=[0,2], steps=[1,1], shape=[3,2]} " +
                      swap +
                      " {axis=1} a = Binary(x, t) {kind=mul} b = Binary(s, t) {kind=mul} y = "
                      "Binary(a, b) return " +
                      results,
                  reason);
}

TEST(RecognizeRotationTest, DeclinesNearMisses) {
  const std::string right = "n = Unary(back) {kind=neg} s = Concat(n, front)";
  EXPECT_TRUE(DeclinesOn("n = Unary(front) {kind=neg} s = Concat(n, back)", "f32[4]", "y", ""));
  EXPECT_TRUE(DeclinesOn("n = Unary(front) {kind=neg} s = Concat(back, n)", "f32[4]", "y", ""));
  EXPECT_TRUE(DeclinesOn(right, "f32[3,1]", "y",
                         "the tables do not have one entry for each element of a row"));
  EXPECT_TRUE(DeclinesOn(right, "f32[2,3,4]", "y",
                         "the tables do not have one entry for each element of a row"));
  EXPECT_TRUE(DeclinesOn(right, "f32[4]", "y, s", "an inner value is used elsewhere"));
}

}  // namespace
}  // namespace netparity::test
