// No job may destroy a model or an input. Each of these throws if writing there would.
#pragma once

#include <filesystem>
#include <string_view>

#include "jobs/request.h"

namespace netparity::jobs {

// `target` is a file, or a folder that is to be replaced whole. `flag` is the one that leads to it.
void RequireSparesInputs(const Request& request, std::string_view flag,
                         const std::filesystem::path& target);
// The same for the model and the candidate too.
void RequireSparesSources(const Request& request, std::string_view flag,
                          const std::filesystem::path& target);

// Whether it is the model's own, or its init net.
bool IsPartOfModel(const Request& request, const std::filesystem::path& target);

}  // namespace netparity::jobs
