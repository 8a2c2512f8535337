#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(CommonSubexpressionElimTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const PickedLayer layer = PickConv(p, false);
    const auto chain = [&] {
      const Value c = b.Emit(layer.op, layer.inputs);
      return b.Mul(c, b.ScalarLike(c, 3));
    };
    const Graph after =
        ExpectFiresAndKeepsResults("CommonSubexpressionElim", p.Finish({chain(), chain()}), 2);
    Expect(after.outputs()[0].value == after.outputs()[1].value, "both are still there");
    Expect(after.outputs()[0].value.producer().sources().size() == 2, "a source was lost");
  });
}

TEST(CommonSubexpressionElimTest, KnowsLongListsOfPositionsByTheirContents) {
  ForAll(3, [] {
    GraphPicker p;
    const Value x = p.Given(Tensor::Of<int64_t>({1}, {Pick(0, 9)}));
    Ints positions = Iota(1000);
    const auto sum = [&] { return p.b().Add(x, p.b().Literal(Tensor::Of({1000}, positions))); };
    Values sums = {sum(), sum()};
    positions.back() = 0;
    sums.push_back(sum());
    const Graph after = ExpectFiresAndKeepsResults("CommonSubexpressionElim", p.Finish(sums));
    Expect(after.outputs()[0].value == after.outputs()[1].value, "both are still there");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("CommonSubexpressionElim", R"(
      x = Input f32[1,1,4]
      w = Input f32[1,1,1]
  )" + nodes,
                  reason);
}

TEST(CommonSubexpressionElimTest, LeavesTwinsThatDiffer) {
  EXPECT_TRUE(
      DeclinesOn("a = Conv(x, w) {pads_begin=[1]} b = Conv(x, w) {pads_end=[1]} return a, b", ""));
  EXPECT_TRUE(
      DeclinesOn("a = Conv(x, w) {post_ops=[Unary{kind=elu, alpha=1}]} b = Conv(x, w) "
                 "{post_ops=[Unary{kind=elu, alpha=2}]} return a, b",
                 ""));
  EXPECT_TRUE(
      DeclinesOn("a = Binary(x, w) {kind=sub} b = Binary(w, x) {kind=sub} return a, b", ""));
  EXPECT_TRUE(
      DeclinesOn("p = Constant f32[] {0} n = Constant f32[] {-0.0} a = Binary(x, p) {kind=div} b = "
                 "Binary(x, n) {kind=div} return a, b",
                 ""));
}

}  // namespace
}  // namespace netparity::test
