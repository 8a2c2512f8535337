#include "runtime/quota.h"

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "formats/file.h"

namespace netparity {
namespace {

std::optional<int> QuotaWith(const std::string& groups,
                             const std::map<std::string, std::string>& files) {
  const TemporaryFolder root;
  WriteFile(root.path() / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files) WriteFile(root.path() / "sys/fs/cgroup" / name, text);
  return ProcessorQuota(root.path());
}

TEST(QuotaTest, RoundsDownButNotToNothing) {
  EXPECT_EQ(QuotaWith("0::/\n", {{"cpu.max", "250000 100000\n"}}), 2);
  EXPECT_EQ(QuotaWith("0::/\n", {{"cpu.max", "50000 100000\n"}}), 1);
}

TEST(QuotaTest, TakesTheTightestGroupOnTheWayUp) {
  EXPECT_EQ(QuotaWith("0::/pod/a:b\n", {{"pod/cpu.max", "300000 100000\n"},
                                        {"pod/a:b/cpu.max", "800000 100000\n"},
                                        {"other/cpu.max", "100000 100000\n"}}),
            3);
}

TEST(QuotaTest, ReadsVersionOneWhereAContainerSeesOnlyItsOwnGroup) {
  EXPECT_EQ(
      QuotaWith("5:cpuset:/\n4:cpu,cpuacct:/docker/0123\n0::/\n",
                {{"cpu/cpu.cfs_quota_us", "400000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
      4);
}

TEST(QuotaTest, GivesNoneWithoutALimit) {
  EXPECT_EQ(QuotaWith("0::/\n", {{"cpu.max", "max 100000\n"}}), std::nullopt);
  EXPECT_EQ(QuotaWith("1:cpu:/\n",
                      {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
  EXPECT_EQ(QuotaWith("nonsense\n", {{"cpu.max", "100000 100000\n"}}), std::nullopt);
}

}  // namespace
}  // namespace netparity
