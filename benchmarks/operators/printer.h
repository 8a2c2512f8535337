#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "benchmarks/operators/definition.h"

namespace netparity::bench {

// Prints each result as PyTorch's operator_benchmark does, with a rate beside the time.
class Printer final : public benchmark::BenchmarkReporter {
 public:
  explicit Printer(std::string tag) : tag_(std::move(tag)) {}

  // Gives the name to register the test under.
  std::string Expect(const OperatorTest& test, std::string_view framework);

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  // The geometric means of our speed-ups.
  void Finalize() override;

  bool any_wrong() const { return any_wrong_; }

 private:
  std::string tag_;
  std::map<std::string, std::pair<const OperatorTest*, std::string_view>> tests_;
  // Medians, by framework.
  std::map<const OperatorTest*, std::map<std::string_view, double>> microseconds_;
  bool any_wrong_ = false;
};

}  // namespace netparity::bench
