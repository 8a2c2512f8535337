#include "check/generator/onnx/generator.h"

#include <gmock/gmock.h>

#include <set>

#include "check/generator/onnx/catalogue.h"
#include "formats/file.h"

namespace netparity::onnx_generator {
namespace {

TEST(Variants, AreAllPicked) {
  std::set<std::string> picked;
  Dice dice(1, 0);
  for (int i = 0; i < 100; ++i)
    picked.insert(PickVariant("{k:{1..2}} {=$k+1*3}{|$tail}", {{"tail", "{a|b$k}"}}, dice));
  EXPECT_THAT(picked, testing::ElementsAre("1 6", "1 6a", "1 6b1", "2 9", "2 9a", "2 9b2"));
}

TEST(Generator, GivesTheSameFileAgain) {
  const TemporaryFolder folder;
  const auto file = [&](uint64_t index) {
    GenerateOnnxModel(7, index, 2, folder.path() / "model.onnx");
    return ReadFile(folder.path() / "model.onnx");
  };
  EXPECT_EQ(file(3), file(3));
  EXPECT_NE(file(3), file(4));
}

// A variant that is not valid is passed over, so a slip in a pattern would otherwise go unseen.
TEST(Generator, UsesEveryPattern) {
  std::set<std::string> unused;
  for (const Pattern& pattern : TheCatalogue().patterns) unused.insert(pattern.text);
  const TemporaryFolder folder;
  for (uint64_t index = 0; index < 40000 && !unused.empty(); ++index) {
    for (const std::string& text : GenerateOnnxModel(7, index, 2, folder.path() / "model.onnx"))
      unused.erase(text);
  }
  EXPECT_THAT(unused, testing::IsEmpty());
}

}  // namespace
}  // namespace netparity::onnx_generator
