// Checks generated graphs, and saves a case for each cause of failure.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "check/reduce/reduce.h"
#include "jobs/request.h"

namespace netparity::jobs {

struct FuzzTally {
  struct Counts {
    int fired = 0;
    int declined = 0;
  };

  // The first graph that failed for one cause.
  struct Finding {
    std::string graph;
    std::string folder;
    Failure failure;
    // Those that are left once it is reduced.
    std::set<std::string> operators;
    // If it could not be.
    std::optional<std::string> unreduced_because;
    // How many later graphs failed for the same cause.
    int repeats = 0;

    // The rest is for hunts. The first is the command, or the backend.
    std::string tool;
    std::vector<std::string> passes;
    // What it has in common with failures in other operators, if anything.
    std::string trait;
    // By the user, so that it does not count for the exit status.
    bool is_known = false;
  };

  int equivalent = 0;
  int inconclusive = 0;
  int unsupported = 0;
  // By graph, why it was inconclusive. Only the first are kept.
  std::map<std::string, std::vector<std::string>> doubts;
  std::vector<Finding> failures;
  std::map<std::string, Counts> passes;
  // The first graph that was left out because so many had failed.
  std::optional<int64_t> stopped_before;

  // With the repeats.
  int FailureCount() const;
};

struct FuzzOptions {
  int64_t count;
  // Only every `shards`th graph is checked, starting with graph `shard`.
  int64_t shards = 1;
  int64_t shard = 0;
  // Each case is a folder in this one.
  std::filesystem::path folder;
  std::function<void(const FuzzTally::Finding&)> on_finding = [](const auto& /*finding*/) {};
};

// The request names no model. Its seed decides the graphs.
FuzzTally Fuzz(const Request& request, const FuzzOptions& options);

}  // namespace netparity::jobs
