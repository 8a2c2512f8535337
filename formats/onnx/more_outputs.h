#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace netparity::onnx {

// Copies a binary model, and makes those of the values that its main graph computes outputs too.
// Gives their names. It copies nothing if there are none, or if the model has external data.
std::vector<std::string> CopyWithMoreOutputs(const std::filesystem::path& from,
                                             const std::vector<std::string>& values,
                                             const std::filesystem::path& to);

}  // namespace netparity::onnx
