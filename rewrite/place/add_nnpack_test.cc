#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

TEST(AddNnpackTest, FiresAndKeepsResults) {
  ForAll(60, [] {
    GraphPicker p;
    const int64_t k = Pick(1, 4);
    const Value y = p.b().Emit(Conv{.has_bias = true}, {p.Activation({1, 2, 5, 5}),
                                                        p.Constant({3, 2, k, k}), p.Constant({3})});
    const Graph after = ExpectFiresAndKeepsResults("AddNNPACK", p.Finish({y}));
    Expect(after.FindValue(after.outputs()[0].name)->producer().backend() == "nnpack",
           "it is not placed");
  });
}

testing::AssertionResult DeclinesOn(const std::string& nodes, const std::string& reason) {
  return Declines("AddNNPACK", R"(
      x = Input f32[1,2,5,5]
      b = Input f32[2]
  )" + nodes,
                  reason);
}

TEST(AddNnpackTest, DeclinesWhatNnpackCannotCompute) {
  EXPECT_TRUE(DeclinesOn("w = Input f32[2,2,3,3] y = Conv(x, w) return y", "it has no bias"));
  EXPECT_TRUE(
      DeclinesOn("w = Input f32[2,2,3,3] y = Conv(x, w, b) {has_bias=true, strides=[1,2]} return y",
                 "it is strided, dilated or grouped"));
  EXPECT_TRUE(
      DeclinesOn("w = Input f32[2,1,3,3] y = Conv(x, w, b) {has_bias=true, groups=2} return y",
                 "it is strided, dilated or grouped"));
  EXPECT_TRUE(DeclinesOn("w = Input f32[2,2,1,3] y = Conv(x, w, b) {has_bias=true} return y",
                         "its kernel is one row or one column"));
  EXPECT_TRUE(DeclinesOn(
      "w = Input f32[2,2,3,3] y = Conv(x, w, b) {has_bias=true, pads_end=[1,1]} return y",
      "its padding is uneven, or as wide as its kernel"));
  EXPECT_TRUE(DeclinesOn(
      "r = Input f32[1,2,5] w = Input f32[2,2,3] y = Conv(r, w, b) {has_bias=true} return y",
      "it is not 2-D, or not float32"));
  EXPECT_TRUE(DeclinesOn(
      "e = Input f32[0,2,5,5] w = Input f32[2,2,3,3] y = Conv(e, w, b) {has_bias=true} return y",
      "its input is empty"));
  EXPECT_TRUE(
      DeclinesOn("w = Input f32[2,2,3,3] y = Conv(x, w, b) {has_bias=true, "
                 "post_ops=[Unary{kind=tanh}]} return y",
                 "NNPACK fuses only a relu"));
}

}  // namespace
}  // namespace netparity::test
