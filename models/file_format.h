#pragma once

#include <cstdint>
#include <filesystem>

namespace netparity {

enum class Format : std::uint8_t { kCaffe2, kOnnx, kGraphText };

// By how the file starts, so its extension hardly matters. A file that people commonly mistake for
// a model is an error that says what it is.
Format DetectFormat(const std::filesystem::path& path);

}  // namespace netparity
