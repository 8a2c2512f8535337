// Configurations, as PyTorch's operator_benchmark spells them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace netparity::bench {

using Setting = std::variant<int64_t, bool, std::string>;

// Attributes in order, and one tag.
struct Config {
  std::vector<std::pair<std::string, Setting>> attributes;
  std::string tag;

  int64_t Int(std::string_view name) const { return std::get<int64_t>(Find(name).value()); }
  bool Flag(std::string_view name, bool otherwise = false) const {
    return std::get<bool>(Find(name).value_or(otherwise));
  }
  std::string Device() const { return std::get<std::string>(Find("device").value_or("cpu")); }
  std::optional<Setting> Find(std::string_view name) const;

  // "M1_N256_cpu_trainingTrue"
  std::string Name() const;
  // "M: 1, N: 256, device: cpu, training: True"
  std::string Description() const;
};
using Configs = std::vector<Config>;

using Axes = std::vector<std::pair<std::string, std::vector<Setting>>>;

// Every combination, the last attribute changing fastest.
Configs CrossProductConfigs(const Axes& axes, const std::string& tag);
// Each row, crossed with the axes.
Configs ConfigList(const std::vector<std::string>& names,
                   const std::vector<std::vector<Setting>>& rows, const Axes& axes,
                   const std::string& tag);

Configs operator+(Configs first, const Configs& second);

}  // namespace netparity::bench
