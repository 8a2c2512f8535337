// Applies passes to a model, and saves the result once the saved file has been checked.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "jobs/judge.h"
#include "models/file_format.h"

namespace netparity::jobs {

struct SavedRewrite {
  // With blame, nothing was saved. None for Caffe2 nets that can be rewritten but not run.
  std::optional<CheckedJob> checked;
  std::string unchecked_because;
  // How many sites each pass rewrote.
  std::map<std::string, int> counts;
};

// `out` is NAME.onnx, NAME.txt or a folder. A folder's format is by default ONNX for an ONNX model,
// and otherwise Caffe2.
SavedRewrite SaveRewrite(Request request, const std::filesystem::path& out,
                         std::optional<Format> format = std::nullopt);

}  // namespace netparity::jobs
