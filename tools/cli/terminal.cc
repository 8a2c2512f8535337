#include "tools/cli/terminal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "graph/error.h"

namespace netparity::cli {

std::string Printable(std::string_view text) {
  std::string printable;
  for (const unsigned char c : text) {
    if (c < ' ' || c == 0x7F) {
      printable += fmt::format("\\x{:02x}", c);
    } else {
      printable += static_cast<char>(c);
    }
  }
  return printable;
}

void PrintLine(std::string_view text, std::FILE* stream) {
  // FinishOutput reports a failure.
  static_cast<void>(std::fputs((Printable(text) + "\n").c_str(), stream));
}

void FinishOutput() {
  errno = 0;
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  Fail("cannot write to the standard output: {}",
       errno != 0 ? std::generic_category().message(errno) : "it is full or closed");
}

void PrintField(std::string_view label, std::string_view value) {
  PrintLine(fmt::format("{:<10} {}", label, value));
}

void PrintTable(const std::vector<Row>& rows, std::string_view indent) {
  // One long name should not push every row off the screen.
  constexpr size_t kWidest = 48;
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::clamp(row[i].size(), widths[i], kWidest);
  }
  for (const Row& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    PrintLine(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string WithUnit(double value, std::string_view unit) {
  constexpr auto kPrefixes = std::to_array<std::string_view>({"", "k", "M", "G", "T"});
  size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) value /= 1000;
  return fmt::format("{:.3g} {}{}", value, kPrefixes.at(prefix), unit);
}

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace netparity::cli
