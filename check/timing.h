// Times a plan against eager LibTorch. Machines are noisy, so the two take turns, and the speed-up
// is the median of the ratios within each round.
#pragma once

#include <memory>
#include <vector>

#include "runtime/plan.h"

namespace netparity {

struct Timing {
  double median_ms = 0;
  // The model as given, one operator at a time, with LibTorch's own oneDNN switched on.
  double eager_median_ms = 0;
  double speedup = 0;
  // The quartiles of the rounds' ratios.
  double speedup_low = 0;
  double speedup_high = 0;
  int rounds = 0;
};

// Runs for about `seconds`, and at least three rounds.
Timing TimeAgainstEager(const Graph& model, const std::shared_ptr<const Plan>& plan,
                        const NamedTensors& inputs, double seconds);

struct StepTiming {
  const Step* step;
  double median_ms;
};

// In the order of the schedule, without the steps that do no work. Those of a join share its time,
// in proportion to what they take apart.
std::vector<StepTiming> Profile(const std::shared_ptr<const Plan>& plan, const NamedTensors& inputs,
                                double seconds);

}  // namespace netparity
