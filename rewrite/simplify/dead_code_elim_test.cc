#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(DeadCodeElimTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value x = p.Input({3});
    const int dead = static_cast<int>(Pick(1, 5));
    Value unused = x;
    for (int i = 0; i < dead; ++i) unused = b.Add(unused, p.Constant({3}));
    const Graph after =
        ExpectFiresAndKeepsResults("DeadCodeElim", p.Finish({b.Emit(PickActivation(), {x})}), dead);
    Expect(after.nodes().size() == 2, "a node or a constant is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("DeadCodeElim", R"(
      x = Input f32[2,1]
      v = Input f32[1]
  )" + nodes,
                  reason);
}

TEST(DeadCodeElimTest, LeavesANodeOfWhichOneResultIsUsed) {
  EXPECT_TRUE(DeclinesOn("y, mean, variance = BatchNormTraining(x, v, v) return variance", ""));
}

}  // namespace
}  // namespace netparity::test
