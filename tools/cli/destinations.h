// No flag may destroy a model or an input. Each of these throws if writing there would.
#pragma once

#include <filesystem>
#include <string_view>

#include "tools/cli/flags.h"

namespace netparity::cli {

// `target` is a file, or a folder that is to be replaced whole. `flag` is the one that leads to it.
void RequireSparesInputs(const Flags& flags, std::string_view flag,
                         const std::filesystem::path& target);
// The same for the model and the candidate too.
void RequireSparesSources(const Flags& flags, std::string_view flag,
                          const std::filesystem::path& target);
// The same, and for any other model too: a word that was meant as MODEL may follow the flag.
void RequireFitForReport(const Flags& flags, std::string_view flag,
                         const std::filesystem::path& target);

// Whether it is the model's own, or its init net.
bool IsPartOfModel(const Flags& flags, const std::filesystem::path& target);

}  // namespace netparity::cli
