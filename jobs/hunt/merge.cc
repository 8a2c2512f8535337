#include "jobs/hunt/merge.h"

#include <zip.h>

#include <algorithm>
#include <list>
#include <set>

#include "formats/file.h"
#include "graph/error.h"
#include "jobs/hunt/causes.h"
#include "jobs/hunt/hunt.h"

namespace netparity::jobs {
namespace {

namespace fs = std::filesystem;

void Unpack(const fs::path& path, const fs::path& folder) {
  constexpr zip_uint64_t kMostBytes = zip_uint64_t{4} << 30;
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  Require(archive != nullptr, "{}: it is damaged; run its test again", path.string());
  zip_uint64_t total = 0;
  zip_stat_t entry;
  for (zip_uint64_t index = 0; zip_stat_index(archive.get(), index, 0, &entry) == 0; ++index) {
    const fs::path name = fs::path(entry.name).lexically_normal();
    if (!name.has_filename()) continue;
    Require(name.is_relative() && *name.begin() != "..", "{}: {} lies outside it", path.string(),
            name.string());
    total += std::min(entry.size, kMostBytes);
    Require(total < kMostBytes, "{}: it holds over 4 GiB; unpack it yourself", path.string());
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
        zip_fopen_index(archive.get(), index, 0), zip_fclose);
    std::string bytes(entry.size, '\0');
    Require(member != nullptr &&
                zip_fread(member.get(), bytes.data(), bytes.size()) == std::ssize(bytes),
            "{}: it is damaged; run its test again", path.string());
    WriteFile(folder / name, bytes);
  }
}

class Sources {
 public:
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the folders go.
  void Add(const fs::path& place, bool is_unpacked = false) {
    if (!fs::is_directory(place)) {
      Require(place.extension() != ".zip" || !is_unpacked, "{}: archives are nested",
              place.string());
      if (place.extension() != ".zip") {
        journals.push_back(ReadJournal(place));
        return;
      }
      Unpack(place, unpacked_.emplace_back().path());
      Add(unpacked_.back().path(), true);
      return;
    }
    for (const char* name : {kJournalName, "cases/hunt.json", "report.json"}) {
      if (!fs::exists(place / name)) continue;
      Add(place / name);
      return;
    }
    for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(place), {})) {
      if (entry.filename() == "outputs.zip" || fs::is_directory(fs::symlink_status(entry)))
        Add(entry, is_unpacked);
    }
  }

  std::vector<Journal> journals;

 private:
  std::list<TemporaryFolder> unpacked_;
};

}  // namespace

Journal MergeHunts(const std::vector<std::string>& places, const std::vector<std::string>& known,
                   const fs::path& folder) {
  const std::vector<FuzzTally::Finding> known_findings = ReadKnown(known);
  Require(!fs::exists(folder) || fs::is_empty(folder) || fs::exists(folder / kJournalName),
          "-o {}: it holds other things than a hunt; give it another folder", folder.string());
  Sources sources;
  for (const std::string& place : places) {
    const fs::path inside = fs::weakly_canonical(fs::absolute(folder))
                                .lexically_relative(fs::weakly_canonical(fs::absolute(place)));
    Require(!inside.empty() && *inside.begin() == "..",
            "-o {}: it lies in {}; give it another folder", folder.string(), place);
    const size_t count = sources.journals.size();
    sources.Add(place);
    Require(sources.journals.size() > count, "{}: it holds no {}, report.json or outputs.zip",
            place, kJournalName);
  }
  Journal merged;
  for (const Journal& journal : sources.journals) {
    // The same part may be named twice.
    const auto is_there = [&](const Journal::Part& part) {
      return std::ranges::count(merged.parts, part) > 0;
    };
    if (std::ranges::all_of(journal.parts, is_there)) continue;
    std::ranges::copy(journal.parts, std::back_inserter(merged.parts));
    merged.tally.equivalent += journal.tally.equivalent;
    merged.tally.inconclusive += journal.tally.inconclusive;
    merged.tally.unsupported += journal.tally.unsupported;
    for (const FuzzTally::Finding& finding : journal.tally.failures)
      AddFinding(finding, merged.tally);
  }
  WriteFolder(folder, [&](const fs::path& staging) {
    for (int number = 1; FuzzTally::Finding& finding : merged.tally.failures) {
      const std::string name = fmt::format("finding-{}", number++);
      // A report that was named by itself may lie among any other files.
      const fs::path source = finding.folder;
      fs::create_directory(staging / name);
      for (const char* entry : {"README.txt", "model.onnx", "inputs", "expected", "whole",
                                "show.py", "tool.py", "command.txt", "report.html", "witnesses"}) {
        if (fs::exists(source / entry))
          fs::copy(source / entry, staging / name / entry, fs::copy_options::recursive);
      }
      finding.folder = folder / name;
      finding.is_known = finding.is_known || IsAmong(finding, known_findings);
    }
    WriteJournal(merged, staging);
  });
  return merged;
}

}  // namespace netparity::jobs
