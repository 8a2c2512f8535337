#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/common/answer_key.h"
#include "benchmarks/common/cuda.h"
#include "benchmarks/fastrnns/flags.h"
#include "benchmarks/fastrnns/registry.h"
#include "benchmarks/fastrnns/report.h"
#include "graph/error.h"

namespace netparity::bench {
namespace {

double Milliseconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

struct Contestant {
  Scope scope;
  Verified verified;
  RunnerTimes times;

  void TakeTurn(int iteration, bool counts) {
    Runner& runner = *verified.runner;
    scope([&] {
      const double forward = Milliseconds([&] { runner.Forward(); });
      if (counts) times.forward.push_back(forward);
      if (verified.workload.parameters.empty()) return;
      runner.SetGradient(NormalTensor(verified.workload.first_output().value.shape(), iteration));
      const double backward = Milliseconds([&] { runner.Backward(); });
      if (counts) times.backward.push_back(backward);
    });
  }
};

// The runners take turns, so that a machine's moods strike all alike.
GroupTimes TimeGroup(const std::string& name, const std::vector<const RunnerEntry*>& entries,
                     const FastRnnsFlags& flags, bool& any_wrong) {
  std::vector<Contestant> contestants;
  for (const RunnerEntry* entry : entries) {
    try {
      if (const std::optional<std::string> obstacle =
              flags.device == "cuda" ? CudaObstacle() : std::nullopt)
        FailUnsupported("{}", *obstacle);
      contestants.push_back({entry->scope,
                             CreateAndVerify(*entry, flags.sizes, flags.device),
                             {std::string(entry->name)}});
    } catch (const Error& error) {
      const bool is_skip = error.kind() == ErrorKind::kUnsupported;
      any_wrong = any_wrong || !is_skip;
      fmt::print(stderr, "{}: {}: {}\n", entry->name, is_skip ? "skipped" : "wrong, and not timed",
                 error.what());
    }
  }
  for (int iteration = 0; iteration < flags.warmup + flags.loops; ++iteration) {
    for (Contestant& contestant : contestants)
      contestant.TakeTurn(iteration, iteration >= flags.warmup);
  }
  GroupTimes group = {name};
  for (const Contestant& contestant : contestants) group.runners.push_back(contestant.times);
  return group;
}

int Run(const FastRnnsFlags& flags) {
  std::vector<std::pair<std::string, std::vector<const RunnerEntry*>>> chosen;
  if (flags.variable_lstms)
    chosen.emplace_back("vl_lstm", FindRunners({"vl_cudnn", "vl_jit", "vl_py"}));
  if (std::ranges::count(flags.groups, "rnns") > 0)
    chosen.emplace_back("lstm", FindRunners(flags.rnns));
  if (std::ranges::count(flags.groups, "cnns") > 0)
    chosen.emplace_back("resnet", FindRunners(flags.cnns));
  std::vector<GroupTimes> groups;
  bool any_wrong = false;
  for (const auto& [name, entries] : chosen) {
    groups.push_back(TimeGroup(name, entries, flags, any_wrong));
    if (!flags.json_form) fmt::print(stderr, "{}\n", Table(groups.back(), flags.separator));
  }
  if (flags.json_form)
    fmt::print("{}", flags.json_form == "pep" ? PepJson(groups) : OssJson(groups));
  if (any_wrong) return 1;
  return std::ranges::all_of(groups, [](const GroupTimes& group) { return group.runners.empty(); })
             ? 3
             : 0;
}

}  // namespace
}  // namespace netparity::bench

int main(int argc, char** argv) {
  try {
    netparity::bench::FastRnnsFlags flags;
    if (const std::optional<int> status = ParseFlags(argc, argv, flags)) return *status;
    return netparity::bench::Run(flags);
  } catch (const std::exception& error) {
    std::cerr << "fastrnns: " << error.what() << '\n';
    return 2;
  }
}
