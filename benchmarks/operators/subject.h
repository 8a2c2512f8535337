#pragma once

#include <memory>
#include <string_view>

#include "benchmarks/common/runner.h"
#include "benchmarks/common/scope.h"
#include "benchmarks/operators/definition.h"

namespace netparity::bench {

// As the printed form names them.
inline constexpr std::string_view kLibTorchFramework = "PyTorch";
inline constexpr std::string_view kOurFramework = "netparity";

// A test on one backend, checked against LibTorch in float64 and ready to be timed.
class Subject {
 public:
  // Throws an internal error if its results are wrong.
  Subject(const OperatorTest& test, std::string_view framework);

  // The pass that the test times.
  void Run() const { is_backward_ ? runner_->Backward() : runner_->Forward(); }

  // For each run: the FLOPs of a product, and otherwise 0.
  double flops() const { return flops_; }
  // Of its operands and results, each counted once.
  double bytes() const { return bytes_; }

 private:
  bool is_backward_;
  ScopedVendor vendor_;
  std::unique_ptr<Runner> runner_;
  double flops_ = 0;
  double bytes_ = 0;
};

}  // namespace netparity::bench
