#include "formats/interface.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace netparity {

bool Declaration::Admits(const Shape& actual) const {
  const auto fits = [](const DeclaredExtent& declared, int64_t extent) {
    return declared.size.value_or(extent) == extent;
  };
  return !shape || std::ranges::equal(*shape, actual, fits);
}

std::string Declaration::ShapeText() const {
  std::vector<std::string> extents;
  for (const auto& [size, symbol] : shape.value_or(std::vector<DeclaredExtent>())) {
    const std::string open = symbol.empty() ? "?" : symbol;
    extents.push_back(size ? std::to_string(*size) : open);
  }
  return fmt::format("[{}]", fmt::join(extents, ","));
}

}  // namespace netparity
