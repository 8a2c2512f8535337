#include "check/generator/onnx/catalogue.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace netparity::onnx_generator {
namespace {

constexpr std::string_view kText =
#include "check/generator/onnx/patterns.txt.inc"
    ;

Catalogue Parse() {
  Catalogue catalogue;
  const std::string joined = absl::StrReplaceAll(kText, {{"\n  |", "|"}, {"\n  ", " "}});
  for (const std::string_view line : absl::StrSplit(joined, '\n', absl::SkipEmpty())) {
    const size_t gap = line.find(' ');
    const std::string head(line.substr(0, gap));
    if (head[0] == '$') {
      catalogue.definitions.emplace(head.substr(1), line.substr(gap + 3));
    } else if (head[0] == '@') {
      for (const std::string_view name : absl::StrSplit(line.substr(gap + 1), ' '))
        catalogue.first_opsets.emplace(name, std::stoi(head.substr(1)));
    } else if (head[0] != '#') {
      const size_t rank = absl::ascii_isdigit(head[1]) ? head[1] - '0' : 0;
      catalogue.patterns.insert(catalogue.patterns.end(), 1 + (2 * std::ranges::count(head, '*')),
                                {head[0], rank, std::string(line.substr(gap + 1))});
    }
  }
  return catalogue;
}

}  // namespace

const Catalogue& TheCatalogue() {
  static const Catalogue catalogue = Parse();
  return catalogue;
}

}  // namespace netparity::onnx_generator
