// Shrinks a failure to a case: a folder with a small model that still fails.
#pragma once

#include <filesystem>
#include <optional>

#include "check/reduce/reduce.h"
#include "jobs/job.h"

namespace netparity::jobs {

// Reduces the job's failure, and writes the models that are left into `scratch`. None if the model
// does not fail.
std::optional<Reduction> ReduceInto(const Job& job, const std::filesystem::path& scratch);

// Makes `folder` a case of those models.
void SaveCase(const Request& request, const Reduction& reduction,
              const std::filesystem::path& scratch, const std::filesystem::path& folder);

struct ReducedJob {
  Job job;
  Reduction reduction;
};

// Both of those. Throws if the model does not fail.
ReducedJob ReduceToCase(const Request& request, const std::filesystem::path& folder);

}  // namespace netparity::jobs
