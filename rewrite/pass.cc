#include "rewrite/pass.h"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "graph/error.h"

namespace netparity {
namespace {

std::map<std::string, Pass, std::less<>>& Registry() {
  static std::map<std::string, Pass, std::less<>> registry;
  return registry;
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
    Fail("Transformation {} not found; there are {}", name,
         fmt::join(std::views::keys(Registry()), ", "));
  }
  return found->second;
}

}  // namespace netparity
