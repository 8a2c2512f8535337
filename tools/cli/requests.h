// Turns flags into what a job is asked.
#pragma once

#include <cstdint>
#include <vector>

#include "jobs/request.h"
#include "tools/cli/flags.h"

namespace netparity::cli {

enum class DefaultWeights : std::uint8_t { kGiven, kLiveIfBuiltIn };

// One for each combination of sizes. It also applies the flags that affect the whole process.
std::vector<jobs::Request> ToRequests(const Flags& flags, DefaultWeights default_weights);
// For a command that takes one size of each dimension.
jobs::Request ToRequest(const Flags& flags,
                        DefaultWeights default_weights = DefaultWeights::kGiven);

// The same check on those inputs alone.
std::string ReplayCommand(const Flags& flags, const std::filesystem::path& witness);

// Only the names of the files that are read. It throws nothing, whatever the other flags hold.
jobs::Request NamedFiles(const Flags& flags);

}  // namespace netparity::cli
