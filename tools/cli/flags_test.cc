#include "tools/cli/flags.h"

#include "graph/testing/matchers.h"

namespace netparity::cli {
namespace {

using test::FailsWith;

TEST(FlagsTest, ShapesAsPeopleTypeThem) {
  const ByName<Shape> expected = {{"gpu_0/x", {1, 3, 224}}, {"input:0", {7}}};
  for (const Words& words : std::vector<Words>{{"gpu_0/x:[1,3,224]", "input:0:[7]"},
                                               {"gpu_0/x:[1,3,224],input:0:[7]"},
                                               {"gpu_0/x:", "[1,", "3,", "224]", "input:0:(7,)"},
                                               {"gpu_0/x:1x3x224,input:0:7"},
                                               {"input:0:7", "gpu_0/x:1,3,224"}}) {
    EXPECT_EQ(ParseShapes(words), expected) << words[0];
  }
  EXPECT_EQ(ParseShapes({"scalar:[]"}).at("scalar"), Shape());
}

TEST(FlagsTest, BadShapesNameTheFlag) {
  EXPECT_THAT([] { ParseShapes({"[1,3]"}); }, FailsWith("--input-shapes: expected NAME:[...]"));
  EXPECT_THAT([] { ParseShapes({"x:[1,N]"}); }, FailsWith("x: \"N\" is not a valid number"));
  EXPECT_THAT([] { ParseShapes({"x:[-1,3]"}); }, FailsWith("negative"));
  EXPECT_THAT([] { ParseShapes({"x:[1,3"}); }, FailsWith("not closed"));
  EXPECT_THAT([] { ParseShapes({"x:[1]", "x:[2]"}); }, FailsWith("x is given twice"));
}

TEST(FlagsTest, Ranges) {
  const ValueRange range = ParseRanges({"x:[-0.5, 1e3]"}).at("x");
  EXPECT_EQ(std::pair(range.low, range.high), std::pair(-0.5, 1e3));
  EXPECT_THAT([] { ParseRanges({"x:[2,1]"}); }, FailsWith("expected [LOW,HIGH]"));
}

TEST(FlagsTest, DimsGiveEveryCombination) {
  EXPECT_EQ(ParseDims({}).size(), 1);
  EXPECT_EQ(ParseDims({"b=1,3", "t=8"}),
            std::vector<ByName<int64_t>>({{{"b", 1}, {"t", 8}}, {{"b", 3}, {"t", 8}}}));
  EXPECT_THAT([] { ParseDims({"batch"}); }, FailsWith("--dim batch: expected NAME=SIZE"));
}

TEST(FlagsTest, SizesNeedAUnit) {
  EXPECT_EQ(ParseBytes("32G"), 32e9);
  EXPECT_EQ(ParseBytes("1.5 gb"), 1.5e9);
  EXPECT_EQ(ParseBytes("512MiB"), 512 << 20);
  for (const char* text : {"32", "G", "-1G", "0G", "infG", "3Gx", "3B", ""})
    EXPECT_THAT([&] { ParseBytes(text); }, test::FailsWith("--max-memory")) << text;
}

}  // namespace
}  // namespace netparity::cli
