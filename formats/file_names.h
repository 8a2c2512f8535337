// Tensors' names as the names of files.
#pragma once

#include <string>
#include <string_view>

#include "graph/tensor.h"

namespace netparity {

// The name itself, unless NpyFileName would then be too long for a file system. In that case its
// start and a checksum of the whole.
std::string ShortName(std::string_view tensor_name);
NamedTensors WithShortNames(const NamedTensors& tensors);

// Percent-encodes what a file's name cannot hold, so no name leads out of its folder.
std::string NpyFileName(std::string_view tensor_name);
std::string PercentDecoded(std::string_view text);

}  // namespace netparity
