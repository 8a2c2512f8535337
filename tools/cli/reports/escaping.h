// Names come from files, and must stay text wherever they are shown.
#pragma once

#include <string>

namespace netparity::cli {

// For text and for attributes in double quotes, in HTML too.
std::string Xml(const std::string& text);
// For a string in double quotes.
std::string Dot(const std::string& text);

}  // namespace netparity::cli
