#include "benchmarks/operators/printer.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "benchmarks/operators/subject.h"
#include "graph/error.h"

namespace netparity::bench {

std::string Printer::Expect(const OperatorTest& test, std::string_view framework) {
  return tests_.emplace(fmt::format("{}/{}", test.name, framework), std::pair(&test, framework))
      .first->first;
}

bool Printer::ReportContext(const Context& /*context*/) {
  GetOutputStream() << fmt::format(
      "# {0:-<40}\n# PyTorch/Caffe2 Operator Micro-benchmarks\n# {0:-<40}\n# Tag : {1}\n\n", "",
      tag_);
  return true;
}

void Printer::ReportRuns(const std::vector<Run>& runs) {
  if (runs.empty() || runs[0].run_type == Run::RT_Aggregate) return;
  const auto [test, framework] = tests_.at(runs[0].run_name.function_name);
  std::ostream& out = GetOutputStream();
  out << fmt::format("# Benchmarking {}: {}\n# Mode: {}\n# Name: {}\n# Input: {}\n", framework,
                     test->definition->name, framework == kOurFramework ? "Compiled" : "Eager",
                     test->name, test->config->Description());
  std::vector<double> times;
  for (const Run& run : runs) {
    if (run.skipped != benchmark::internal::NotSkipped) {
      const bool is_wrong = run.skipped == benchmark::internal::SkippedWithError;
      any_wrong_ = any_wrong_ || is_wrong;
      out << fmt::format("{}: {}\n\n", is_wrong ? "Wrong, and not timed" : "Skipped",
                         run.skip_message);
      return;
    }
    const bool has_flops = run.counters.contains("flops_per_second");
    out << fmt::format(
        "{}{} Execution Time (us) : {:.3f}\n# Rate: {:.1f} {}\n",
        runs.size() > 1 ? fmt::format("Run: {}, ", times.size()) : "",
        test->wanted.empty() ? "Forward" : "Backward", run.GetAdjustedRealTime(),
        run.counters.at(has_flops ? "flops_per_second" : "bytes_per_second").value / 1e9,
        has_flops ? "GFLOP/s" : "GB/s");
    times.push_back(run.GetAdjustedRealTime());
  }
  out << '\n' << std::flush;
  std::ranges::sort(times);
  microseconds_[test][framework] = times[times.size() / 2];
}

void Printer::Finalize() {
  std::map<std::string, std::vector<double>> logarithms;
  for (const auto& [test, times] : microseconds_) {
    if (times.size() < 2) continue;
    logarithms[test->definition->name + (test->wanted.empty() ? ", forward" : ", backward")]
        .push_back(std::log(times.at(kLibTorchFramework) / times.at(kOurFramework)));
  }
  for (const auto& [name, values] : logarithms) {
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    GetOutputStream() << fmt::format(
        "# {}: {} is {:.2f} times as fast as {} (geometric mean of {})\n", name, kOurFramework,
        std::exp(mean), kLibTorchFramework, values.size());
  }
}

}  // namespace netparity::bench
