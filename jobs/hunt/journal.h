// What a hunt keeps beside its cases. docs/formats.md describes the file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "jobs/fuzz.h"

namespace netparity::jobs {

inline constexpr const char* kJournalName = "hunt.json";

struct Journal {
  // One run of a hunt, or the check of one model. A merged journal has several.
  struct Part {
    std::string tool;
    // Empty if its models are generated.
    std::string model;
    uint64_t seed = 0;
    int64_t shards = 1;
    int64_t shard = 0;
    // The first graph that is still to be tried.
    int64_t next = 0;

    bool operator==(const Part&) const = default;
  };

  std::vector<Part> parts;
  FuzzTally tally;
};

// The path is that of a journal or of its folder, or of the JSON report of a check. Each finding's
// folder then lies beside the file.
Journal ReadJournal(const std::filesystem::path& path);

// Of each finding's folder, only the name is kept.
void WriteJournal(const Journal& journal, const std::filesystem::path& folder);

}  // namespace netparity::jobs
