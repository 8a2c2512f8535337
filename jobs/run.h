#pragma once

#include <filesystem>

#include "jobs/job.h"

namespace netparity::jobs {

// Runs a compiled job, and writes each output into the folder under its NpyFileName.
NamedTensors RunInto(const Job& job, const std::filesystem::path& folder);

}  // namespace netparity::jobs
