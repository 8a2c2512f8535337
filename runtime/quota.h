#pragma once

#include <filesystem>
#include <optional>

namespace netparity {

// How many processors' worth of time the control groups of this process allow it, rounded down but
// at least 1. None if they set no limit. `root` stands for the root folder.
std::optional<int> ProcessorQuota(const std::filesystem::path& root = "/");

}  // namespace netparity
