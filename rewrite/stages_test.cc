#include "rewrite/stages.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "rewrite/pipeline.h"

namespace netparity::test {
namespace {

TEST(StagesTest, TheTableIsTheOrderInWhichPassesRun) {
  for (const std::string backend : {"onednn", "nnpack"}) {
    std::vector<const Pass*> listed;
    for (const Stage& stage : BuiltInStages()) {
      const Pass& pass = FindPass(stage.pass);
      if (pass.backend.empty() || pass.backend == backend) listed.push_back(&pass);
    }
    EXPECT_EQ(DefaultPipeline(backend), listed) << backend;
  }
}

TEST(StagesTest, TheNumbersThatPluginsRelyOnStay) {
  using testing::ElementsAre;
  EXPECT_THAT(FindPass("RecognizeGELU").stages, ElementsAre(20));
  EXPECT_THAT(FindPass("FuseConvBN").stages, ElementsAre(30));
  EXPECT_THAT(FindPass("FuseActivation").stages, ElementsAre(50, 70));
  EXPECT_THAT(FindPass("RewriteForMKLDNN").stages, ElementsAre(100));
}

}  // namespace
}  // namespace netparity::test
