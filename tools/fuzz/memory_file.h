#pragma once

#include <filesystem>
#include <string_view>

namespace netparity::fuzz {

// A file that holds the bytes until the next call, for readers that take a path.
std::filesystem::path AsFile(std::string_view bytes);

}  // namespace netparity::fuzz
