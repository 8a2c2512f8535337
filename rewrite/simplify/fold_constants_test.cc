#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FoldConstantsTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value halved = b.Mul(p.Constant({2, 3}), b.Filled({DType::kF32, {}}, 0.5));
    const Graph after = ExpectFiresAndKeepsResults(
        "FoldConstants", p.Finish({b.Add(p.Input({3, 2}), b.Transposed(halved, {1, 0}))}));
    Expect(after.nodes().size() == 3, "a recipe is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FoldConstants", R"(
      x = Input f32[1]
      k = Constant f32[1] {2}
  )" + nodes,
                  reason);
}

TEST(FoldConstantsTest, DeclinesWhatItWouldHaveToRound) {
  EXPECT_TRUE(DeclinesOn("r = Unary(k) {kind=sqrt} y = Binary(x, r) return y",
                         "it is rounded only once, when a kernel packs it"));
}

}  // namespace
}  // namespace netparity::test
