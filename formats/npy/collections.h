// Named arrays on disk: a folder of <name>.npy files, or an .npz archive.
#pragma once

#include <filesystem>
#include <string>

#include "formats/file_names.h"
#include "graph/tensor.h"

namespace netparity {

// The array, under the name that its file has.
std::pair<std::string, Tensor> ReadNpyFile(const std::filesystem::path& path);

// Other files in the folder are passed over.
NamedTensors ReadNpyFolder(const std::filesystem::path& folder);
void WriteNpyFolder(const std::filesystem::path& folder, const NamedTensors& tensors);

// Stored or compressed.
NamedTensors ReadNpz(const std::filesystem::path& path);

}  // namespace netparity
