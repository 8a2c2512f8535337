#include "formats/model.h"

#include "graph/testing/matchers.h"

namespace netparity::test {
namespace {

Model Accept(DType dtype, const Tensor& given) {
  Model model;
  model.graph.AddInput("x", {dtype, {1}});
  AcceptInputs({.input_values = {{"x", given}}}, model);
  return model;
}

TEST(AcceptInputsTest, ConvertsWithANote) {
  const Model model = Accept(DType::kF32, Tensor::Of({1}, {0.1}));
  EXPECT_EQ(model.inputs.at("x"), Tensor::Of({1}, {0.1F}));
  EXPECT_THAT(model.notes, testing::ElementsAre("the input x was converted from f64 to f32"));
  EXPECT_EQ(Accept(DType::kF32, Tensor::Of<int64_t>({1}, {1 << 24})).inputs.at("x").At(0), 1 << 24);
  EXPECT_EQ(Accept(DType::kI64, Tensor::Of({1}, {3.0F})).inputs.at("x").At(0), 3);
}

TEST(AcceptInputsTest, RefusesAConversionThatChangesAValue) {
  const auto refused = FailsWith("the input x: it takes");
  EXPECT_THAT([] { Accept(DType::kF32, Tensor::Of<int64_t>({1}, {(1 << 24) + 1})); }, refused);
  EXPECT_THAT([] { Accept(DType::kI32, Tensor::Of<int64_t>({1}, {int64_t{1} << 31})); }, refused);
  EXPECT_THAT([] { Accept(DType::kI64, Tensor::Of({1}, {0.5F})); }, refused);
  EXPECT_THAT([] { Accept(DType::kBool, Tensor::Of({1}, {2})); }, refused);
  EXPECT_THAT([] { Accept(DType::kF32, Tensor::Of({1}, {1e300})); }, refused);
}

TEST(AcceptInputsTest, NamesAWrongShape) {
  EXPECT_THAT([] { Accept(DType::kF32, Tensor()); }, FailsWith("x must have shape [1], got [0]"));
}

}  // namespace
}  // namespace netparity::test
