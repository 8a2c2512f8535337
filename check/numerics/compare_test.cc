#include "check/numerics/compare.h"

#include <cmath>

#include "graph/testing/matchers.h"

namespace netparity::test {
namespace {

Tensor Pair(float value) { return Tensor::Of<float>({2}, {1, value}); }

TEST(AllCloseTest, IsNumPys) {
  const auto close = [](float got, float expected) {
    return CompareAllClose(Pair(got), Pair(expected)).agrees();
  };
  EXPECT_TRUE(close(100.01F, 100));
  EXPECT_FALSE(close(100.011F, 100));
  EXPECT_FALSE(close(2e-4F, 0));
  EXPECT_TRUE(close(NAN, NAN));
  EXPECT_TRUE(close(INFINITY, INFINITY));
  EXPECT_FALSE(close(0, NAN));
  EXPECT_FALSE(close(NAN, 0));
  EXPECT_FALSE(close(-INFINITY, INFINITY));
  EXPECT_FALSE(close(3e38F, INFINITY));
}

TEST(AllCloseTest, IntegersMustBeEqual) {
  constexpr int64_t kLarge = int64_t{1} << 60;
  EXPECT_FALSE(CompareAllClose(Tensor::Of({}, {kLarge}), Tensor::Of({}, {kLarge + 1})).agrees());
}

TEST(AllCloseTest, DescribesTheDifference) {
  EXPECT_EQ(FindDifference({{"y", Pair(3)}}, {{"y", Pair(2)}}), "y[1]: got 3, expected 2");
  EXPECT_EQ(FindDifference({{"y", Tensor()}}, {{"y", Pair(2)}}), "y is f32[0], expected f32[2]");
  EXPECT_EQ(FindDifference({}, {{"y", Pair(2)}}), "y is missing");
  EXPECT_EQ(FindDifference({}, {}), "there is nothing to compare");
}

bool Agrees(float candidate, float reference, double exact) {
  PooledErrors errors;
  errors.Add(Pair(candidate), Pair(reference), Tensor::Of<double>({2}, {1, exact}));
  return errors.Judge().agrees();
}

TEST(PooledErrorsTest, TheBoundFollowsTheReferencesOwnError) {
  EXPECT_TRUE(Agrees(1.000001F, 1, 1));
  EXPECT_FALSE(Agrees(1.00002F, 1, 1));
  EXPECT_TRUE(Agrees(1.00002F, 1.00001F, 1));
}

TEST(PooledErrorsTest, NanAndInfinityMustBeWhereAReferenceHasThem) {
  EXPECT_TRUE(Agrees(NAN, NAN, NAN));
  EXPECT_TRUE(Agrees(INFINITY, INFINITY, 1e39));
  EXPECT_FALSE(Agrees(0, NAN, NAN));
  EXPECT_FALSE(Agrees(NAN, 1, 1));
}

TEST(PooledErrorsTest, OneWrongValueDoesNotHideAmongMany) {
  const auto filled = [](double value) { return Tensor::Filled({DType::kF32, {100000}}, value); };
  Tensor candidate = filled(1);
  candidate.mutable_values<float>()[7] = 1.0001F;
  PooledErrors errors;
  errors.Add(candidate, filled(1.0000001), filled(1).ConvertedTo(DType::kF64));
  EXPECT_FALSE(errors.Judge().agrees());
  EXPECT_EQ(errors.Judge().worst->position, Ints{7});
}

}  // namespace
}  // namespace netparity::test
