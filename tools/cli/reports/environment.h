// What a report records of the program.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace netparity::cli {

inline constexpr std::string_view kVersion = "0.1.0";

// Ours, then each linked backend's description, which has its library's.
std::vector<std::pair<std::string, std::string>> Versions();

}  // namespace netparity::cli
