#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/operators/flags.h"
#include "benchmarks/operators/subject.h"

namespace netparity::bench {
namespace {

std::vector<std::string> Selected(const OperatorFlags& flags) {
  std::vector<std::string> names;
  for (const OperatorTest& test : AllOperatorTests()) {
    if (flags.Selects(test)) names.push_back(test.name);
  }
  return names;
}

TEST(ConfigsTest, TheLastAttributeChangesFastest) {
  std::vector<std::string> names;
  for (const Config& config :
       ConfigList({"M"}, {{1}, {2}}, {{"device", {"cpu"}}, {"on", {true, false}}}, "short"))
    names.push_back(config.Name());
  EXPECT_THAT(names, testing::ElementsAre("M1_cpu_onTrue", "M1_cpu_onFalse", "M2_cpu_onTrue",
                                          "M2_cpu_onFalse"));
}

TEST(FiltersTest, BatchNormHasTheOriginalsTests) {
  EXPECT_EQ(Selected({.tag = "all", .operators = {"batchnorm"}, .device = "cpu"}).size(), 60);
  EXPECT_EQ(Selected({.operator_range = "b-b", .device = "cpu"}).size(), 12);
  EXPECT_EQ(Selected({.operators = {"batchnorm"}, .device = "cuda", .forward_only = true}).size(),
            8);
  EXPECT_EQ(Selected({.tag = "long",
                      .test_name = "batchnorm_M1_N256_K3136_cpu_trainingTrue_cudnnFalse_bwd1"})
                .size(),
            1);
}

TEST(SubjectTest, EveryShortTestAndEveryBatchNormIsRightOnBothBackends) {
  for (const OperatorTest& test : AllOperatorTests()) {
    if (test.config->Device() != "cpu" ||
        (test.config->tag != "short" && test.definition->name != "batchnorm"))
      continue;
    for (const std::string_view framework : {kLibTorchFramework, kOurFramework}) {
      SCOPED_TRACE(test.name + " on " + std::string(framework));
      EXPECT_NO_THROW(Subject(test, framework).Run());
    }
  }
}

}  // namespace
}  // namespace netparity::bench
