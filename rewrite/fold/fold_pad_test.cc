#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FoldPadTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const auto padded = [&](double value) {
      const Value x = p.Activation({2, 3, 5, 5}, -2, -1);
      return b.Emit(Pad{{0, 0, Pick(0, 1), Pick(0, 1)}, {0, 0, Pick(0, 1), Pick(0, 1)}},
                    {x, b.ScalarLike(x, value)});
    };
    const Window window = {.strides = PickInts(2, 1, 2), .pads_begin = PickInts(2, 0, 1)};
    const Value y = PickOf<std::function<Value()>>(
        {[&] { return b.Emit(Conv{window}, {padded(0), p.Constant({2, 3, 3, 3})}); },
         [&] { return b.Emit(Pool{PoolKind::kMax, {3, 3}, window}, {padded(-INFINITY)}); },
         [&] {
           return b.Emit(Pool{PoolKind::kAverage, {3, 3}, window, /*count_padding=*/true},
                         {padded(0)});
         },
         [&] { return b.Emit(Pool{PoolKind::kAverage, {3, 3}}, {padded(0)}); }})();
    const Graph after = ExpectFiresAndKeepsResults("FoldPad", p.Finish({y}));
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FoldPad", R"(
      x = Input f32[1,1,5]
      w = Input f32[1,1,3]
      zero = Constant f32[] {0}
  )" + nodes,
                  reason);
}

TEST(FoldPadTest, DeclinesZerosBeforeAMaxPool) {
  EXPECT_TRUE(DeclinesOn(
      "p = Pad(x, zero) {before=[0,0,1], after=[0,0,1]} y = Pool(p) {kernel=[3]} return y",
      "a max-pool pads with -infinity"));
}

TEST(FoldPadTest, DeclinesOtherValuesBeforeAConvolution) {
  EXPECT_TRUE(
      DeclinesOn("one = Constant f32[] {1} p = Pad(x, one) {before=[0,0,1], after=[0,0,1]} y = "
                 "Conv(p, w) return y",
                 "it does not pad with zeros"));
}

TEST(FoldPadTest, DeclinesPaddingThatDoesNotCount) {
  EXPECT_TRUE(
      DeclinesOn("p = Pad(x, zero) {before=[0,0,1], after=[0,0,1]} y = Pool(p) {kind=average, "
                 "kernel=[3], pads_end=[1]} return y",
                 "the pool's own padding does not count in its average"));
}

TEST(FoldPadTest, DeclinesOtherAxes) {
  EXPECT_TRUE(DeclinesOn("p = Pad(x, zero) {before=[1,0,0], after=[0,0,0]} y = Conv(p, w) return y",
                         "it pads the batch or the channels"));
}

TEST(FoldPadTest, DeclinesWindowsOfPaddingAlone) {
  EXPECT_TRUE(
      DeclinesOn("p = Pad(x, zero) {before=[0,0,1], after=[0,0,1]} y = Pool(p) {kind=average, "
                 "kernel=[1]} return y",
                 "a window could hold only padding"));
  EXPECT_TRUE(
      DeclinesOn("e = Input f32[1,1,0] p = Pad(e, zero) {before=[0,0,1], after=[0,0,1]} y = "
                 "Pool(p) {kind=average, kernel=[2]} return y",
                 "its input is empty"));
}

}  // namespace
}  // namespace netparity::test
