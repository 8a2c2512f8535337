#include "jobs/witnesses.h"

#include <algorithm>
#include <vector>

#include "formats/file.h"
#include "formats/npy/collections.h"
#include "graph/error.h"
#include "jobs/destinations.h"

namespace netparity::jobs {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarker = "README.txt";
constexpr std::string_view kMagic = "netparity witness ";
constexpr int kVersion = 1;

bool IsWitness(const fs::path& folder) {
  std::error_code error;
  return !fs::is_symlink(folder, error) && fs::is_regular_file(folder / kMarker, error) &&
         ReadFile(folder / kMarker, kMagic.size()) == kMagic &&
         std::ranges::all_of(fs::directory_iterator(folder), [](const fs::path& file) {
           return file.filename() == kMarker || Extension(file) == ".npy";
         });
}

}  // namespace

void PrepareForWitnesses(const Request& request, const fs::path& folder) {
  std::error_code error;
  Require(!fs::exists(folder, error) || fs::is_directory(folder, error),
          "--witness {}: it is a file; give it a folder", folder.string());
  std::vector<fs::path> earlier;
  for (const fs::path& entry : fs::directory_iterator(folder, error)) {
    if (entry.filename().string().find_first_not_of("0123456789") != std::string::npos) continue;
    RequireSparesSources(request, "--witness", entry);
    Require(IsWitness(entry),
            "--witness would overwrite {}, which is no earlier witness; give it another folder",
            entry.string());
    earlier.push_back(entry);
  }
  for (const fs::path& witness : earlier) fs::remove_all(witness);
}

fs::path SaveWitness(const Finding& finding, const NarrowTypes& narrow, const fs::path& folder,
                     size_t number) {
  const std::string name = std::to_string(number);
  WriteFolder(folder, [&](const fs::path& staging) {
    WriteFile(
        staging / name / kMarker,
        fmt::format("{}{}\n\nThese inputs show a fault of the {}{}{}.\n", kMagic, kVersion,
                    finding.blame, finding.condition.empty() ? "" : ", when ", finding.condition));
    WriteNpyFolder(staging / name, InOuterTypes(narrow, finding.witness));
  });
  return folder / name;
}

}  // namespace netparity::jobs
