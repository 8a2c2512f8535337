// Makes one hunt of the shards of several, and of checks of single models.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "jobs/hunt/journal.h"

namespace netparity::jobs {

// Looks in those folders, and in the archives of test outputs that Bazel leaves there, for journals
// and for reports of checks. `folder` gets the merged journal and a copy of each cause's case.
Journal MergeHunts(const std::vector<std::string>& places, const std::vector<std::string>& known,
                   const std::filesystem::path& folder);

}  // namespace netparity::jobs
