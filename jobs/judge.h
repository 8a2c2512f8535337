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

// The job's options for inputs, with plain draws that stay inside each input's domain.
InputOptions OrdinaryInputsOf(const Job& job);

struct JudgeOptions {
  int most_runs = CheckOptions().most_runs;
  // These take the place of ordinary inputs.
  NamedTensors examples;
  bool words_conditions = true;
  // Of a candidate that is the model in low precision.
  bool measures_loss = true;
  // Those that must hold of any decoder.
  bool tries_rules = true;
};

// Asks the four questions, and searches for other inputs as far as the request says. Compiles the
// job if that is needed.
CheckResult Judge(Job& job, const JudgeOptions& how = {});

// A check at one size.
struct CheckedJob {
  Job job;
  CheckResult result;
  // None on a mismatch, since a wrong result is not timed, and for another model or runtime.
  std::optional<Timing> timing;
  std::vector<StepTiming> profile;
  // The profile points into it.
  std::shared_ptr<const Plan> timed_plan;

  // For each finding, if witnesses were saved: where, and the command that replays it.
  struct SavedWitness {
    std::string folder;
    std::string command;
  };
  std::vector<SavedWitness> witnesses;

  const std::string& RepeatCommand(size_t finding) const {
    return finding < witnesses.size() ? witnesses[finding].command : job.request.repeat;
  }
};

CheckedJob CheckThenTime(const Request& request, double seconds, bool profile);

}  // namespace netparity::jobs
