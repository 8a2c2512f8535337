#include "check/strength/strength.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>

#include "check/data/live_weights.h"
#include "graph/text/text.h"
#include "models/models.h"

namespace netparity::test {
namespace {

const CompileOptions kOneDnn = {.rewrite = {.backend = "onednn"}};

int64_t Count(const Strength& strength, bool Injection::* flag) {
  return std::ranges::count(strength.injections, true, flag);
}

TEST(StrengthTest, CatchesAndPlacesEveryKindOfBugInAResNet) {
  const Graph model = WithLiveWeights(SimpleResNet(1), MakeInputs(SimpleResNet(1)), 1);
  const Strength strength = MeasureStrength(model, kOneDnn);
  const int64_t injected = std::ssize(strength.injections);
  EXPECT_EQ(Count(strength, &Injection::caught), injected);
  EXPECT_EQ(Count(strength, &Injection::blamed), injected);
  EXPECT_LT(Count(strength, &Injection::caught_by_allclose), injected);
  EXPECT_EQ(2 * std::ranges::count(strength.injections, Culprit::kKernel, &Injection::culprit),
            injected);
  std::set<std::string> kinds;
  for (const Injection& injection : strength.injections) kinds.insert(injection.kind);
  EXPECT_THAT(kinds, testing::UnorderedElementsAre("dropped activation", "dropped batch norm",
                                                   "dropped bias", "dropped residual",
                                                   "shifted padding", "swapped channels",
                                                   "transposed weight", "wrong epsilon"));
}

TEST(StrengthTest, ABiasOfZerosIsLeftOut) {
  const Strength strength = MeasureStrength(SimpleFc(1), kOneDnn);
  EXPECT_EQ(strength.without_effect, 2);
  EXPECT_THAT(strength.injections,
              testing::Each(testing::Field(&Injection::kind, testing::Ne("dropped bias"))));
}

TEST(StrengthTest, ExplainsASurvivor) {
  const Strength strength = MeasureStrength(ParseGraph(R"(
      x = Input f32[8,2] w = Input f32[1,2] b = Constant f32[1] {1e-8} y = Linear(x, w, b) {has_bias=true} return y)"),
                                            kOneDnn);
  ASSERT_EQ(strength.injections.size(), 2);
  EXPECT_TRUE(strength.injections[0].caught) << "float64 shows it in a rewrite";
  EXPECT_FALSE(strength.injections[1].caught);
  EXPECT_THAT(strength.injections[1].explanation, testing::HasSubstr("within rounding"));
}

}  // namespace
}  // namespace netparity::test
