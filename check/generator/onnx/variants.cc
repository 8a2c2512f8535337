#include "check/generator/onnx/variants.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "graph/error.h"

namespace netparity::onnx_generator {
namespace {

// NOLINTBEGIN(misc-no-recursion): as deep as our own patterns nest their braces.

// Takes "a|b}" from the front.
std::vector<std::string_view> TakeAlternatives(std::string_view& text) {
  std::vector<std::string_view> alternatives;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (depth == 0 && (c == '|' || c == '}')) {
      alternatives.push_back(text.substr(start, at - start));
      start = at + 1;
    }
    depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    if (depth < 0) {
      text.remove_prefix(start);
      return alternatives;
    }
  }
  FailInternal("a brace is not closed: {}", text);
}

int64_t TakeNumber(std::string_view& text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) FailInternal("expected a number: {}", text);
  text = {end, text.end()};
  return number;
}

int64_t Calculate(std::string_view text) {
  int64_t result = TakeNumber(text);
  while (!text.empty()) {
    const char sign = text[0];
    text.remove_prefix(1);
    const int64_t operand = TakeNumber(text);
    Require(sign != '/' || operand != 0, "a size is divided by 0");
    if (sign == '*') result *= operand;
    if (sign == '/') result /= operand;
    if (sign == '+') result += operand;
    if (sign == '-') result -= operand;
  }
  return result;
}

struct Picker {
  Definitions definitions;
  Dice* dice;

  std::string Pick(std::string_view text) {
    std::string picked;
    while (!text.empty()) {
      const char c = text[0];
      text.remove_prefix(1);
      if (c == '{') {
        picked += PickAmong(TakeAlternatives(text));
      } else if (c == '$') {
        const std::string_view name = {text.begin(), std::ranges::find_if_not(text, ::isalnum)};
        text.remove_prefix(name.size());
        const auto found = definitions.find(name);
        Require(found != definitions.end(), "${} is not defined", name);
        picked += Pick(std::string(found->second));
      } else {
        picked += c;
      }
    }
    return picked;
  }

  std::string PickAmong(const std::vector<std::string_view>& alternatives) {
    if (alternatives.size() > 1) return Pick(alternatives[dice->Below(std::ssize(alternatives))]);
    std::string_view only = alternatives[0];
    if (only.starts_with('=')) return std::to_string(Calculate(Pick(only.substr(1))));
    if (only.size() > 1 && (only[1] == '=' || only[1] == ':')) {
      const std::string value = Pick(only.substr(2));
      definitions[std::string(1, only[0])] = value;
      return only[1] == ':' ? value : "";
    }
    const int64_t least = TakeNumber(only);
    only.remove_prefix(2);
    return std::to_string(least + dice->Below(TakeNumber(only) - least + 1));
  }
};

// NOLINTEND(misc-no-recursion)

}  // namespace

std::string PickVariant(std::string_view text, Definitions definitions, Dice& dice) {
  return Picker{std::move(definitions), &dice}.Pick(text);
}

}  // namespace netparity::onnx_generator
