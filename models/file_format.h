#pragma once

#include <cstdint>
#include <filesystem>

namespace netparity {

enum class Format : std::uint8_t { kCaffe2, kOnnx, kGraphText };

// By how the file starts, so its extension hardly matters. A file that people commonly mistake for
// a model is an error that says what it is, and any other one that says which formats are read.
Format DetectFormat(const std::filesystem::path& path);

// A damaged one counts too.
bool IsCaffe2Net(const std::filesystem::path& path);

// Files are opened more than once, so this throws for a pipe.
void RequireRereadable(const std::filesystem::path& path);

// In any format, ours or not. It errs on the side of yes.
bool MayHoldModelOrData(const std::filesystem::path& path);

}  // namespace netparity
