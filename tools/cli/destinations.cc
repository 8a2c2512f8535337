#include "tools/cli/destinations.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "formats/file.h"
#include "graph/error.h"
#include "models/file_format.h"
#include "models/load.h"

namespace netparity::cli {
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

Paths ModelFiles(const Flags& flags) {
  Paths files = FilesOf(flags.model);
  if (flags.init) files.emplace_back(*flags.init);
  return files;
}

Paths InputFiles(const Flags& flags) {
  std::error_code error;
  if (!flags.inputs) return {};
  if (!fs::is_directory(*flags.inputs, error)) return {*flags.inputs};
  Paths files(fs::directory_iterator(*flags.inputs, error), {});
  std::erase_if(files, [](const fs::path& file) {
    return Extension(file) != ".npy" && Extension(file) != ".pb";
  });
  return files;
}

// Names in it may look like a model's text.
bool IsOurReport(const fs::path& file) {
  constexpr auto kStarts =
      std::to_array<std::string_view>({"{\n  \"schema\"", "<!DOCTYPE html>", "digraph netparity",
                                       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>"});
  const std::string head = ReadFile(file, 100);
  return std::ranges::any_of(kStarts, [&](auto start) { return head.starts_with(start); });
}

}  // namespace

void RequireSparesInputs(const Flags& flags, std::string_view flag, const fs::path& target) {
  RequireSpares(InputFiles(flags), flag, target);
}

void RequireSparesSources(const Flags& flags, std::string_view flag, const fs::path& target) {
  RequireSparesInputs(flags, flag, target);
  RequireSpares(ModelFiles(flags), flag, target);
  if (flags.candidate) RequireSpares(FilesOf(*flags.candidate), flag, target);
  if (flags.tuning_file) RequireSpares({*flags.tuning_file}, flag, target);
}

void RequireFitForReport(const Flags& flags, std::string_view flag, const fs::path& target) {
  std::error_code error;
  if (IsStream(target) || !fs::is_regular_file(target, error)) return;
  RequireSparesSources(flags, flag, target);
  Require(
      IsOurReport(target) || !MayHoldModelOrData(target),
      "{0} would overwrite {1}, which looks like a model or its data; {0} takes the name of the "
      "report to write",
      flag, target.string());
}

bool IsPartOfModel(const Flags& flags, const fs::path& target) {
  return std::ranges::any_of(ModelFiles(flags),
                             [&](const fs::path& file) { return Covers(target, file); });
}

}  // namespace netparity::cli
