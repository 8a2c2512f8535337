// What every command but `list` starts with: the model loaded and compiled as the flags say.
#pragma once

#include <memory>

#include "check/check.h"
#include "check/timing.h"
#include "tools/cli/flags.h"

namespace netparity::cli {

struct Job {
  std::string name;
  ByName<int64_t> dims;
  Model model;
  bool live_weights = false;
  InputOptions inputs;
  std::shared_ptr<const Plan> plan;
};

enum class DefaultWeights : std::uint8_t { kGiven, kLiveIfBuiltIn };

Job PrepareJob(const Flags& flags, const ByName<int64_t>& dims, DefaultWeights default_weights);

// For a command that takes one size of each dimension.
Job PrepareJob(const Flags& flags);

// A check at one size.
struct CheckedJob {
  Job job;
  CheckResult result;
  // None unless the outputs agreed.
  std::optional<Timing> timing;
};

// A wrong result is not timed.
CheckedJob CheckThenTime(Job job, std::optional<Tolerance> tolerance, double seconds);

const CheckedJob& Worst(const std::vector<CheckedJob>& checks);

}  // namespace netparity::cli
