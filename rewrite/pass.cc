#include "rewrite/pass.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "graph/error.h"

namespace netparity {
namespace {

std::map<std::string, Pass, std::less<>>& Registry() {
  static std::map<std::string, Pass, std::less<>> registry;
  return registry;
}

// The fewest letters to insert, drop or change, whatever their case.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t changed =
          diagonal +
          (std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1])) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::vector<std::string_view> NearestNames(std::string_view wanted) {
  const auto keys = std::views::keys(Registry());
  std::vector<std::string_view> names(keys.begin(), keys.end());
  std::ranges::stable_sort(names, {},
                           [&](std::string_view name) { return EditDistance(wanted, name); });
  names.resize(std::min<size_t>(names.size(), 3));
  return names;
}

}  // namespace

bool RegisterPass(Pass pass) {
  const std::string name = pass.name;
  if (!Registry().emplace(name, std::move(pass)).second)
    FailInternal("two passes are named {}", name);
  return true;
}

std::vector<const Pass*> AllPasses() {
  std::vector<const Pass*> passes;
  for (const auto& [name, pass] : Registry()) passes.push_back(&pass);
  return passes;
}

const Pass& FindPass(std::string_view name) {
  const auto found = Registry().find(name);
  if (found == Registry().end()) {
    Fail("Transformation {} not found; the nearest are {} (see `netparity list passes`)", name,
         fmt::join(NearestNames(name), ", "));
  }
  return found->second;
}

}  // namespace netparity
