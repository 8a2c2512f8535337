#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FoldBatchNormTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value x = PickLayer(p);
    const Shape channels = {x.shape()[1]};
    const Value y = b.Emit(BatchNorm{PickOf({1e-5F, 0.1F})},
                           {x, p.Constant(channels), p.Constant(channels), p.Constant(channels),
                            p.Constant(channels, 0.01, 2)});
    const Graph after = ExpectFiresAndKeepsResults("FoldBatchNorm", p.Finish({y}));
    Expect(ComputedNodeCount(after) == 1, "more than one node is left");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FoldBatchNorm", R"(
      x = Input f32[2,2,2]
      w = Constant f32[2,2] {1, 2, 3, 4}
      v = Constant f32[2] {1, 2}
  )" + nodes,
                  reason);
}

TEST(FoldBatchNormTest, DeclinesAnotherAxisOfTheSameLength) {
  EXPECT_TRUE(DeclinesOn("c = MatMul(x, w) y = BatchNorm(c, v, v, v, v) return y",
                         "the batch norm's channels are not the layer's"));
}

TEST(FoldBatchNormTest, DeclinesWhenTheLayerHasAnotherUse) {
  EXPECT_TRUE(
      DeclinesOn("r = Input f32[3,2] c = Linear(r, w) y = BatchNorm(c, v, v, v, v) return y, c",
                 "the layer's result is used elsewhere"));
}

}  // namespace
}  // namespace netparity::test
