// Compares a model with its candidate, of whichever kind that is.
#pragma once

#include <optional>
#include <vector>

#include "check/result.h"
#include "check/timing.h"
#include "jobs/job.h"

namespace netparity::jobs {

// Begins a stage of progress, which lasts as long as the options or a copy of them.
CheckOptions CheckOptionsOf(const Job& job);

// Compiles the job if that is needed.
CheckResult Judge(Job& job, int most_runs = CheckOptions().most_runs);

// A check at one size.
struct CheckedJob {
  Job job;
  CheckResult result;
  // None on a mismatch, since a wrong result is not timed, and for another model or runtime.
  std::optional<Timing> timing;
  std::vector<StepTiming> profile;
};

CheckedJob CheckThenTime(const Request& request, double seconds, bool profile);

}  // namespace netparity::jobs
