#include "runtime/quota.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

namespace netparity {
namespace {

namespace fs = std::filesystem;

// Version 2 writes "max" for no limit, and version 1 writes -1.
std::optional<int> QuotaOf(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::clamp<int64_t>(quota / period, 1, INT_MAX));
}

}  // namespace

std::optional<int> ProcessorQuota(const fs::path& root) {
  std::optional<int> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "4:cpu,cpuacct:/path" in version 1, and "0::/path" in version 2.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, "cpu") == 0) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (fields[1].empty() ? "" : "cpu");
    // A parent's limit binds too, and a container may see its own group as the topmost.
    for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
      if (const std::optional<int> quota = QuotaOf(mount / group))
        least = std::min(*quota, least.value_or(INT_MAX));
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace netparity
