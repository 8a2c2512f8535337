// Tries a model on a tool that may fail in any way, and shrinks the failure by trying again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "check/reduce/reduce.h"
#include "jobs/request.h"

namespace netparity::jobs {

struct Trial {
  std::optional<Failure> failure;
  // If it did not fail.
  Verdict verdict = Verdict::kMismatch;
  std::vector<std::string> reasons;
  // If it did, as far as they are known.
  Sizes sizes;
  NamedTensors witness;
};

Trial TryModel(const Request& request, int most_runs = CheckOptions().most_runs);

// Writes the fewest nodes that fail as the trial did into `scratch`, as model.onnx. An optimiser is
// run again on each smaller model, and is asked which of its passes it takes.
std::optional<Reduction> ReduceTrial(const Request& request, const Trial& trial,
                                     const std::filesystem::path& scratch);

}  // namespace netparity::jobs
