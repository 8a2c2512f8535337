// Tries generated ONNX models on a tool, and keeps one reduced case for each cause of failure.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "jobs/hunt/journal.h"

namespace netparity::jobs {

struct HuntOptions {
  // If given, no further model is started after that long.
  std::optional<double> seconds;
  // Goes on from the journal in the folder, if there is one.
  bool resumes = false;
  // Journals whose findings are known.
  std::vector<std::string> known;
  // Called whenever the journal has been written.
  std::function<void(const Journal&)> on_save = [](const Journal& /*journal*/) {};
};

// The request names no model. Its seed decides them.
Journal Hunt(const Request& request, const FuzzOptions& graphs, const HuntOptions& options);

// The findings of those journals.
std::vector<FuzzTally::Finding> ReadKnown(const std::vector<std::string>& paths);
bool IsAmong(const FuzzTally::Finding& finding, const std::vector<FuzzTally::Finding>& known);

}  // namespace netparity::jobs
