#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(RemoveIdentityTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value x = b.Apply(UnaryKind::kTanh, p.Input({3, 3}));
    const Op op = PickOf<Op>({Identity{}, Reshape{{3, 3}}, Transpose{{0, 1}}, WholeSlice({3, 3}),
                              Expand{{3, 3}}, Cast{DType::kF32}, Concat{1}, Dropout{0}});
    const Value y = b.Emit(
        op, IsOneOf<Dropout>(op) ? Values{x, p.Given(Tensor::Of<int64_t>({}, {1}))} : Values{x});
    const Graph after = ExpectFiresAndKeepsResults("RemoveIdentity", p.Finish({y, x}));
    Expect(after.outputs()[0].value == after.outputs()[1].value, "it is still there");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("RemoveIdentity", R"(
      x = Input f32[3,3]
      seed = Input i64[]
  )" + nodes,
                  reason);
}

TEST(RemoveIdentityTest, DeclinesADropoutThatMatters) {
  EXPECT_TRUE(DeclinesOn("y, m = Dropout(x, seed) return y", "the dropout is in training mode"));
  EXPECT_TRUE(
      DeclinesOn("y, m = Dropout(x, seed) {ratio=0} return y, m", "the dropout's mask is used"));
}

TEST(RemoveIdentityTest, LeavesMovesThatKeepTheShape) {
  EXPECT_TRUE(DeclinesOn("y = Transpose(x) {order=[1,0]} return y", ""));
  EXPECT_TRUE(DeclinesOn("y = Slice(x) {starts=[2,0], steps=[-1,1], shape=[3,3]} return y", ""));
}

}  // namespace
}  // namespace netparity::test
