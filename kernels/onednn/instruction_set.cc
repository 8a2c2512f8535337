#include "kernels/onednn/instruction_set.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <oneapi/dnnl/dnnl.hpp>
#include <ranges>

#include "graph/error.h"

namespace netparity::onednn {
namespace {

struct Level {
  std::string_view name;
  dnnl::cpu_isa isa;
};

// Narrowest first.
constexpr std::array<Level, 6> kLevels = {{
    {"sse41", dnnl::cpu_isa::sse41},
    {"avx", dnnl::cpu_isa::avx},
    {"avx2", dnnl::cpu_isa::avx2},
    {"avx512", dnnl::cpu_isa::avx512_core},
    {"avx512_bf16", dnnl::cpu_isa::avx512_core_bf16},
    {"amx", dnnl::cpu_isa::avx512_core_amx},
}};

// oneDNN's values are masks, each holding those that it builds on.
bool InEffect(const Level& level) {
  // Asking is slow, and oneDNN takes no other cap once it has been asked.
  static const auto kEffective = static_cast<unsigned>(dnnl::get_effective_cpu_isa());
  const auto mask = static_cast<unsigned>(level.isa);
  return (kEffective & mask) == mask;
}

const Level& FindLevel(std::string_view name) {
  const auto* level = std::ranges::find(kLevels, name, &Level::name);
  if (level == kLevels.end()) {
    Fail("unknown instruction set {}; there are {}", name,
         fmt::join(std::views::transform(kLevels, &Level::name), ", "));
  }
  return *level;
}

}  // namespace

bool HasInstructionSet(std::string_view name) { return InEffect(FindLevel(name)); }

std::string InstructionSet() {
  for (const Level& level : std::views::reverse(kLevels)) {
    if (InEffect(level)) return std::string(level.name);
  }
  return "none";
}

Support LimitInstructionSet(std::string_view name) {
  const bool limited = dnnl::set_max_cpu_isa(FindLevel(name).isa) == dnnl::status::success;
  if (InstructionSet() == name) return Support::Yes();
  return Support::No(limited ? fmt::format("this processor has no {}", name)
                             : fmt::format("oneDNN is already using {}", InstructionSet()));
}

}  // namespace netparity::onednn
