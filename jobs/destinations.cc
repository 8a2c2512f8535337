#include "jobs/destinations.h"

#include <algorithm>
#include <string>
#include <vector>

#include "formats/file.h"
#include "graph/error.h"
#include "jobs/sources.h"
#include "models/load.h"

namespace netparity::jobs {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

// Whether `target` is the file, or a folder around it.
bool Covers(const fs::path& target, const fs::path& file) {
  std::error_code error;
  for (fs::path path = fs::canonical(file, error); path.has_relative_path();
       path = path.parent_path()) {
    if (fs::equivalent(path, target, error)) return true;
  }
  return false;
}

void RequireSpares(const Paths& files, std::string_view flag, const fs::path& target) {
  for (const fs::path& file : files) {
    Require(!Covers(target, file),
            "{} would overwrite {}, which this command reads; give it another name", flag,
            file.string());
  }
}

Paths ModelFiles(const Request& request) {
  Paths files = FilesOf(request.model);
  if (request.load.init) files.emplace_back(*request.load.init);
  return files;
}

Paths InputFiles(const std::optional<fs::path>& inputs) {
  std::error_code error;
  if (!inputs) return {};
  if (!fs::is_directory(*inputs, error)) return {*inputs};
  Paths files(fs::directory_iterator(*inputs, error), {});
  std::erase_if(files, [](const fs::path& file) {
    return Extension(file) != ".npy" && Extension(file) != ".pb" && Extension(file) != ".npz";
  });
  return files;
}

}  // namespace

void RequireSparesInputs(const Request& request, std::string_view flag, const fs::path& target) {
  RequireSpares(InputFiles(request.load.inputs), flag, target);
  RequireSpares(InputFiles(request.examples), flag, target);
}

void RequireSparesSources(const Request& request, std::string_view flag, const fs::path& target) {
  RequireSparesInputs(request, flag, target);
  RequireSpares(ModelFiles(request), flag, target);
  if (const OtherModel* other = request.other_model())
    RequireSpares(FilesOf(other->name), flag, target);
  if (const auto file = AssumptionsFileOf(request)) RequireSpares({*file}, flag, target);
  if (request.tuning_file) RequireSpares({*request.tuning_file}, flag, target);
}

bool IsPartOfModel(const Request& request, const fs::path& target) {
  return std::ranges::any_of(ModelFiles(request),
                             [&](const fs::path& file) { return Covers(target, file); });
}

}  // namespace netparity::jobs
