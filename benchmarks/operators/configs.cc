#include "benchmarks/operators/configs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "graph/error.h"

namespace netparity::bench {
namespace {

std::string Spelled(const Setting& setting) {
  if (const auto* flag = std::get_if<bool>(&setting)) return *flag ? "True" : "False";
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, setting);
}

Configs Crossed(Configs configs, const Axes& axes) {
  for (const auto& [name, settings] : axes) {
    Configs longer;
    for (const Config& config : configs) {
      for (const Setting& setting : settings)
        longer.emplace_back(config).attributes.emplace_back(name, setting);
    }
    configs = std::move(longer);
  }
  return configs;
}

}  // namespace

std::optional<Setting> Config::Find(std::string_view name) const {
  const auto found = std::ranges::find(
      attributes, name, [](const auto& attribute) -> std::string_view { return attribute.first; });
  return found == attributes.end() ? std::nullopt : std::optional(found->second);
}

std::string Config::Name() const {
  std::vector<std::string> parts;
  parts.reserve(attributes.size());
  for (const auto& [name, setting] : attributes)
    parts.push_back((name == "device" ? "" : name) + Spelled(setting));
  return fmt::format("{}", fmt::join(parts, "_"));
}

std::string Config::Description() const {
  std::vector<std::string> parts;
  parts.reserve(attributes.size());
  for (const auto& [name, setting] : attributes) parts.push_back(name + ": " + Spelled(setting));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Configs CrossProductConfigs(const Axes& axes, const std::string& tag) {
  return Crossed({{.tag = tag}}, axes);
}

Configs ConfigList(const std::vector<std::string>& names,
                   const std::vector<std::vector<Setting>>& rows, const Axes& axes,
                   const std::string& tag) {
  Configs configs;
  for (const std::vector<Setting>& row : rows) {
    Config& config = configs.emplace_back(Config{.tag = tag});
    for (size_t i = 0; i < names.size(); ++i) config.attributes.emplace_back(names[i], row.at(i));
  }
  return Crossed(configs, axes);
}

Configs operator+(Configs first, const Configs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace netparity::bench
