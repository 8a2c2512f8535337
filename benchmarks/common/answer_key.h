// No time is printed for a result that is wrong.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "benchmarks/common/runner.h"

namespace netparity::bench {

// What a workload should give, by an eager function in float64, and how far float32 strays from
// that.
class AnswerKey {
 public:
  AnswerKey(const Workload& workload, const EagerFunction& counterpart);

  // Runs both passes of a fresh runner, once. Describes the first result that is wrong.
  std::optional<std::string> FindFault(Runner& runner) const;

  // Whether float32 itself is so far off that agreement says little.
  bool is_chaotic() const;

 private:
  NamedTensors ResultsOf(Runner& runner) const;

  std::optional<Tensor> gradient_;
  NamedTensors exact_;
  // Relative, in L2.
  std::map<std::string, double> reference_errors_;
  double median_gradient_error_ = 0;
};

// Standard normal.
Tensor NormalTensor(const Shape& shape, uint32_t seed);

}  // namespace netparity::bench
