// Whole files. Errors name the file.
#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

namespace netparity {

// At most `limit` bytes from `offset` on.
std::string ReadFile(const std::filesystem::path& path,
                     size_t limit = std::numeric_limits<size_t>::max(), size_t offset = 0);

// Writes to a temporary file and renames it, so a failure leaves the old file as it was. Makes
// the folders on the way.
void WriteFile(const std::filesystem::path& path, std::string_view content);

// Some editors start a text with one.
std::string_view WithoutByteOrderMark(std::string_view text);

// With its dot, in lower case.
std::string Extension(const std::filesystem::path& path);

}  // namespace netparity
