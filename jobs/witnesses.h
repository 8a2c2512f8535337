// The inputs that show each finding, as folders that --inputs takes.
#pragma once

#include <filesystem>

#include "check/result.h"
#include "jobs/request.h"

namespace netparity::jobs {

// Throws if saving into the folder could overwrite anything but earlier witnesses. Removes those,
// so that none passes for this run's.
void PrepareForWitnesses(const Request& request, const std::filesystem::path& folder);

// Writes folder/NUMBER, and gives that path.
std::filesystem::path SaveWitness(const Finding& finding, const NarrowTypes& narrow,
                                  const std::filesystem::path& folder, size_t number);

}  // namespace netparity::jobs
