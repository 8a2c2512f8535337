#pragma once

#include <filesystem>
#include <optional>

#include "check/reduce.h"
#include "tools/cli/judge.h"

namespace netparity::cli {

// Reduces the job's failure and writes it into `folder`. None, and no folder, if the model does not
// fail.
std::optional<Reduction> SaveReducedCase(const Flags& flags, const Job& job,
                                         const std::filesystem::path& folder);

}  // namespace netparity::cli
