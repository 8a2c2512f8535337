#pragma once

#include <filesystem>
#include <optional>

#include "check/reduce/reduce.h"
#include "tools/cli/judge.h"

namespace netparity::cli {

// Reduces the job's failure, and writes the models that are left into `scratch`. None if the model
// does not fail.
std::optional<Reduction> ReduceInto(const Flags& flags, const Job& job,
                                    const std::filesystem::path& scratch);

// Makes `folder` a case of those models.
void SaveCase(const Flags& flags, const Reduction& reduction, const std::filesystem::path& scratch,
              const std::filesystem::path& folder);

}  // namespace netparity::cli
