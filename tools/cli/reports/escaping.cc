#include "tools/cli/reports/escaping.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <string>

namespace netparity::cli {
namespace {

// Debug formatting escapes control characters and whatever is not UTF-8, and adds quotes.
std::string Legible(const std::string& text) {
  const std::string quoted = fmt::format("{:?}", text);
  return absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\\"", "\""}, {"\\\\", "\\"}});
}

}  // namespace

std::string Xml(const std::string& text) {
  return absl::StrReplaceAll(Legible(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string Dot(const std::string& text) {
  return absl::StrReplaceAll(Legible(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

}  // namespace netparity::cli
