#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FoldTransposeTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const int64_t n = Pick(1, 4);
    const auto operand = [&](bool transposed) {
      const Value x = p.Input(Shape(Pick(2, 4), n));
      return transposed ? b.Emit(Transpose{MatrixTransposeOrder(x.rank())}, {x}) : x;
    };
    const int64_t sides = Pick(1, 3);
    const Value y =
        b.Emit(MatMul{PickBool(), PickBool()}, {operand(sides % 2 == 1), operand(sides > 1)});
    const Graph after = ExpectFiresAndKeepsResults("FoldTranspose", p.Finish({y}));
    Expect(std::ranges::none_of(after.nodes(), &Node::Is<Transpose>), "a transpose is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FoldTranspose", R"(
      x = Input f32[2,2,2]
  )" + nodes,
                  reason);
}

TEST(FoldTransposeTest, DeclinesOtherOrders) {
  EXPECT_TRUE(DeclinesOn("t = Transpose(x) {order=[0,1,2]} y = MatMul(t, x) return y",
                         "the transpose does not swap just the last two axes"));
  EXPECT_TRUE(DeclinesOn("t = Transpose(x) {order=[1,0,2]} y = MatMul(t, x) return y",
                         "the transpose does not swap just the last two axes"));
}

}  // namespace
}  // namespace netparity::test
