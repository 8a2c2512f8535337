// What patterns.txt holds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "check/generator/onnx/variants.h"

namespace netparity::onnx_generator {

struct Pattern {
  // Of its operand: f, s, i or a.
  char kind;
  // 0 for any.
  size_t rank;
  std::string text;
};

struct Catalogue {
  // The frequent ones are there several times.
  std::vector<Pattern> patterns;
  Definitions definitions;
  std::map<std::string, int64_t, std::less<>> first_opsets;
};

const Catalogue& TheCatalogue();

}  // namespace netparity::onnx_generator
