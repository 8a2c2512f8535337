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

std::vector<std::optional<Layout>> RowMajorInputs(const Node& node) {
  std::vector<std::optional<Layout>> layouts;
  for (const Value input : node.inputs()) layouts.emplace_back(Layout::RowMajor(input.rank()));
  return layouts;
}

std::vector<Layout> RowMajorOutputs(const Node& node) {
  std::vector<Layout> layouts;
  for (const Value output : node.outputs()) layouts.push_back(Layout::RowMajor(output.rank()));
  return layouts;
}

std::vector<KernelChoice> Backend::Choices(const Node& node, std::span<const Operand> operands,
                                           Arithmetic /*arithmetic*/) const {
  return {{std::string(name()), [this, &node, operands] { return Prepare(node, operands); }}};
}

Support Backend::LimitInstructionSet(std::string_view /*name*/) const {
  return Support::No(fmt::format("{} chooses its own instruction set", name()));
}

Kernel Backend::PrepareReorder(const TensorType& /*type*/, const Layout& from,
                               const Layout& to) const {
  FailInternal("{} cannot reorder {} to {}", name(), from, to);
}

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
