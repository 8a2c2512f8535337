// ONNX models as exporters write them, full of what optimisers match and of near misses.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace netparity {

// The same arguments always give the same file. Gives the patterns that it is made of, of which
// there are from `least_patterns` to twice as many.
std::vector<std::string> GenerateOnnxModel(uint64_t seed, uint64_t index, int least_patterns,
                                           const std::filesystem::path& path);

}  // namespace netparity
