#include "kernels/backend.h"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "graph/error.h"

namespace netparity {
namespace {

std::map<std::string_view, std::unique_ptr<Backend>>& Registry() {
  static std::map<std::string_view, std::unique_ptr<Backend>> registry;
  return registry;
}

}  // namespace

bool RegisterBackend(std::unique_ptr<Backend> backend) {
  const std::string_view name = backend->name();
  if (Registry().contains(name)) FailInternal("two backends are named {}", name);
  Registry().emplace(name, std::move(backend));
  return true;
}

std::vector<const Backend*> AllBackends() {
  std::vector<const Backend*> backends;
  for (const auto& [name, backend] : Registry()) backends.push_back(backend.get());
  return backends;
}

const Backend& FindBackend(std::string_view name) {
  const auto found = Registry().find(name);
  if (found == Registry().end()) {
    Fail("unknown backend {}; there are {}", name, fmt::join(std::views::keys(Registry()), ", "));
  }
  return *found->second;
}

}  // namespace netparity
