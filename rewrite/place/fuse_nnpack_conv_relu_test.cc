#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "graph/placement.h"
#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(FuseNnpackConvReluTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    Builder& b = p.b();
    const Value conv = b.Emit(Conv{.has_bias = true},
                              {p.Input({1, 2, 5, 5}), p.Constant({3, 2, 3, 3}), p.Constant({3})});
    Example example = p.Finish({b.Apply(UnaryKind::kRelu, conv)});
    example.graph.SetBackend(conv.producer(), "nnpack");
    InsertCopies(example.graph);
    const Graph after = ExpectFiresAndKeepsResults("FuseNNPACKConvRelu", example);
    Expect(std::ranges::none_of(after.nodes(), &Node::Is<Unary>), "the relu is still there");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("FuseNNPACKConvRelu", R"(
      x = Input f32[1,1,3,3]
      on_device = Copy(x) on nnpack
      w = Constant f32[1,1,1,1] {2}
  )" + nodes,
                  reason);
}

TEST(FuseNnpackConvReluTest, DeclinesWhenTheConvolutionHasAnotherUse) {
  EXPECT_TRUE(
      DeclinesOn("c = Conv(on_device, w) on nnpack back = Copy(c) y = Unary(back) return y, back",
                 "the convolution's result is used elsewhere"));
}

TEST(FuseNnpackConvReluTest, DeclinesASecondActivation) {
  EXPECT_TRUE(DeclinesOn(
      "c = Conv(on_device, w) {post_ops=[Unary]} on nnpack back = Copy(c) y = Unary(back) return y",
      "the convolution has an activation already"));
}

TEST(FuseNnpackConvReluTest, LeavesOtherBackends) {
  EXPECT_TRUE(DeclinesOn("c = Conv(x, w) y = Unary(c) return y", ""));
}

}  // namespace
}  // namespace netparity::test
