// The forms in which PyTorch's fastrnns prints.
#pragma once

#include <string>
#include <vector>

namespace netparity::bench {

// In milliseconds, one for each iteration. A runner with no backward pass has none of those.
struct RunnerTimes {
  std::string name;
  std::vector<double> forward;
  std::vector<double> backward;
};

struct GroupTimes {
  // "lstm", "vl_lstm" or "resnet"
  std::string name;
  std::vector<RunnerTimes> runners;
};

std::string Table(const GroupTimes& group, const std::string& separator);
// One object of means.
std::string OssJson(const std::vector<GroupTimes>& groups);
// A line for each iteration.
std::string PepJson(const std::vector<GroupTimes>& groups);

}  // namespace netparity::bench
