#include "rewrite/pass.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "graph/error.h"
#include "graph/support/edit_distance.h"
#include "rewrite/stages.h"

namespace netparity {
namespace {

std::map<std::string, Pass, std::less<>>& Registry() {
  static std::map<std::string, Pass, std::less<>> registry;
  return registry;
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
  for (const auto& [number, listed] : BuiltInStages()) {
    if (listed == name) pass.stages.push_back(number);
  }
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
