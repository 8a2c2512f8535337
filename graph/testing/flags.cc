#include "graph/testing/flags.h"

#include <algorithm>
#include <charconv>
#include <iostream>
#include <string_view>

namespace netparity::test {
namespace {

TestFlags flags;

template <typename T>
bool ParseNumber(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

bool ParseFlag(std::string_view argument) {
  const size_t equals = argument.find('=');
  const std::string_view name = argument.substr(0, equals);
  const std::string_view value = argument.substr(equals + 1);
  if (name == "--seed") return ParseNumber(value, flags.seed);
  if (name == "--effort") return ParseNumber(value, flags.effort) && flags.effort > 0;
  if (name != "--backend" && name != "--isa") return false;
  (name == "--backend" ? flags.backend : flags.isa) = value;
  return true;
}

}  // namespace

const TestFlags& Flags() { return flags; }

bool ParseFlags(std::span<char* const> arguments) {
  const auto bad = std::ranges::find_if_not(arguments, ParseFlag);
  if (bad == arguments.end()) return true;
  std::cerr << "bad flag " << *bad << "; there are --seed=N and --effort=N\n";
  return false;
}

}  // namespace netparity::test
