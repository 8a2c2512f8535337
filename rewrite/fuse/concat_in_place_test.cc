#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(ConcatInPlaceTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value x = p.Input({1, Pick(1, 4), 3});
    const Value y = b.Emit(Concat{Pick(0, 1)}, {b.Emit(PickActivation(), {x}), x});
    const Graph after = ExpectFiresAndKeepsResults("ConcatInPlace", p.Finish({y}));
    Expect(after.outputs()[0].value.producer().As<Concat>().in_place, "it is not marked");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("ConcatInPlace", R"(
      x = Input f32[1,2,2,2]
      t = Unary(x)
  )" + nodes,
                  reason);
}

TEST(ConcatInPlaceTest, DeclinesInnerAxesAndAnImagesChannels) {
  EXPECT_TRUE(
      DeclinesOn("y = Concat(t, x) {axis=1} return y", "its operands are interleaved in memory"));
  EXPECT_TRUE(
      DeclinesOn("y = Concat(t, x) {axis=3} return y", "its operands are interleaved in memory"));
}

TEST(ConcatInPlaceTest, DeclinesInputsAlone) {
  EXPECT_TRUE(DeclinesOn("y = Concat(x, x) return y", "no kernel writes its operands"));
}

}  // namespace
}  // namespace netparity::test
