#include "tools/cli/flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <charconv>
#include <cmath>

#include "graph/error.h"

namespace netparity::cli {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

template <typename T>
std::vector<T> ParseNumbers(std::string_view text, std::string_view separators) {
  std::vector<T> numbers;
  for (const std::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipEmpty())) {
    const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
    Require(error == std::errc() && end == word.end(), "{:?} is not a valid number here", word);
  }
  return numbers;
}

struct Entry {
  std::string name;
  std::string_view values;
};

// Takes "name:[values]" or "name:values" from the front of `text`.
Entry TakeEntry(std::string_view& text) {
  for (size_t colon = text.find(':'); colon != kNowhere; colon = text.find(':', colon + 1)) {
    const std::string name(absl::StripAsciiWhitespace(text.substr(0, colon)));
    const std::string_view rest = absl::StripLeadingAsciiWhitespace(text.substr(colon + 1));
    if (rest.starts_with('[') || rest.starts_with('(')) {
      const size_t close = rest.find_first_of("])");
      Require(close != kNowhere, "the bracket after {} is not closed", name);
      text = rest.substr(close + 1);
      return {name, rest.substr(1, close - 1)};
    }
    const size_t end = std::min(rest.find_first_not_of("0123456789xX,"), rest.size());
    // Bare values run up to the next entry; otherwise this colon is a part of the name.
    const size_t cut = end == rest.size() || rest[end] == ' ' ? end : rest.rfind(',', end);
    if (cut == kNowhere || cut == 0) continue;
    text = rest.substr(cut);
    return {name, rest.substr(0, cut)};
  }
  Fail("expected NAME:[...], got {:?}", text);
}

template <typename T, typename Parse>
ByName<T> ParseEntries(std::string_view flag, const Words& words, const Parse& parse) {
  // The shell splits an unquoted "[1, 3]".
  const std::string joined = absl::StrJoin(words, " ");
  ByName<T> entries;
  WithContext(flag, [&] {
    for (std::string_view text = joined; text.find_first_not_of(", ") != kNowhere;) {
      text.remove_prefix(text.find_first_not_of(", "));
      const Entry entry = TakeEntry(text);
      const T value = WithContext(entry.name, [&] { return parse(entry.values); });
      Require(entries.emplace(entry.name, value).second, "{} is given twice", entry.name);
    }
  });
  return entries;
}

}  // namespace

ByName<Shape> ParseShapes(const Words& words) {
  return ParseEntries<Shape>("--input-shapes", words, [](std::string_view values) {
    Shape shape = ParseNumbers<int64_t>(values, ", xX");
    ElementCount(shape);  // Rejects negative and absurd extents.
    return shape;
  });
}

ByName<ValueRange> ParseRanges(const Words& words) {
  return ParseEntries<ValueRange>("--val-range", words, [](std::string_view values) {
    const std::vector<double> ends = ParseNumbers<double>(values, ", ");
    Require(ends.size() == 2 && ends[0] <= ends[1], "expected [LOW,HIGH], got [{}]", values);
    return ValueRange{ends[0], ends[1]};
  });
}

std::vector<ByName<int64_t>> ParseDims(const Words& words) {
  std::vector<ByName<int64_t>> combinations(1);
  for (const std::string& word : words) {
    WithContext("--dim " + word, [&] {
      const size_t equals = word.rfind('=');
      const Ints sizes =
          equals == kNowhere ? Ints() : ParseNumbers<int64_t>(word.substr(equals + 1), ", ");
      Require(!sizes.empty(), "expected NAME=SIZE or NAME=SIZE,SIZE");
      const std::string name = word.substr(0, equals);
      std::vector<ByName<int64_t>> extended;
      constexpr size_t kMostCombinations = 1000;
      Require(combinations.size() * sizes.size() <= kMostCombinations,
              "that makes over {} combinations of sizes", kMostCombinations);
      for (const ByName<int64_t>& combination : combinations) {
        for (const int64_t size : sizes) {
          Require(size >= 0, "a size cannot be negative");
          Require(extended.emplace_back(combination).emplace(name, size).second,
                  "{} is given twice", name);
        }
      }
      combinations = std::move(extended);
    });
  }
  return combinations;
}

double ParseBytes(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  std::string unit =
      absl::AsciiStrToUpper(absl::StripAsciiWhitespace(std::string_view(end, text.end())));
  if (unit.ends_with('B')) unit.pop_back();
  const size_t power = unit.empty() ? kNowhere : std::string_view("KMGT").find(unit[0]);
  const bool is_size = power != kNowhere && (unit.size() == 1 || unit.substr(1) == "I");
  Require(error == std::errc() && number > 0 && std::isfinite(number) && is_size,
          "--max-memory: expected a size such as 32GB, got {:?}", text);
  return number * std::pow(unit.size() == 1 ? 1000 : 1024, power + 1);
}

}  // namespace netparity::cli
