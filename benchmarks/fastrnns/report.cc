#include "benchmarks/fastrnns/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>
#include <string>
#include <vector>

namespace netparity::bench {
namespace {

double Mean(const std::vector<double>& times) {
  return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
}

double SampleDeviation(const std::vector<double>& times) {
  const double mean = Mean(times);
  double squares = 0;
  for (const double time : times) squares += (time - mean) * (time - mean);
  return std::sqrt(squares / static_cast<double>(times.size() - 1));
}

// Calls visit(group, runner, times) for each pass that was timed.
void ForEachPass(const std::vector<GroupTimes>& groups,
                 const std::function<void(const std::string&, const std::string&,
                                          const std::vector<double>&)>& visit) {
  for (const GroupTimes& group : groups) {
    for (const RunnerTimes& runner : group.runners) visit(group.name, runner.name, runner.forward);
    for (const RunnerTimes& runner : group.runners) {
      if (!runner.backward.empty()) visit(group.name + "-backward", runner.name, runner.backward);
    }
  }
}

}  // namespace

std::string Table(const GroupTimes& group, const std::string& separator) {
  const auto line = [&](const std::vector<std::string>& cells) {
    return fmt::format("{:>16}\n", fmt::join(cells, separator));
  };
  std::string table =
      line({"name", "avg_fwd", "std_fwd", "info_fwd", "avg_bwd", "std_bwd", "info_bwd"});
  for (const RunnerTimes& runner : group.runners) {
    std::vector<std::string> cells = {runner.name};
    for (const std::vector<double>* times : {&runner.forward, &runner.backward}) {
      cells.push_back(times->empty() ? "None" : fmt::format("{:.4g}", Mean(*times)));
      cells.push_back(times->size() < 2 ? "None" : fmt::format("{:.4g}", SampleDeviation(*times)));
      cells.emplace_back("None");
    }
    table += line(cells);
  }
  return table;
}

std::string OssJson(const std::vector<GroupTimes>& groups) {
  nlohmann::ordered_json json = nlohmann::ordered_json::object();
  ForEachPass(groups, [&](const std::string& group, const std::string& runner,
                          const std::vector<double>& times) { json[group][runner] = Mean(times); });
  return json.dump() + "\n";
}

std::string PepJson(const std::vector<GroupTimes>& groups) {
  std::string lines;
  ForEachPass(groups, [&](const std::string& group, const std::string& runner,
                          const std::vector<double>& times) {
    for (const double time : times)
      lines += fmt::format(
          R"(Caffe2Observer {{"type": "NET", "metric": "{}-{}", "unit": "ms", "value": "{}"}})"
          "\n",
          group, runner, time);
  });
  return lines;
}

}  // namespace netparity::bench
