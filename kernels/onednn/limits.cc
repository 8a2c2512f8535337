#include <algorithm>
#include <array>
#include <cstdint>
#include <oneapi/dnnl/dnnl.hpp>
#include <string>
#include <variant>

#include "graph/error.h"
#include "kernels/onednn/kernels.h"

namespace netparity::onednn {
namespace {

// oneDNN reckons offsets into an image in 32 bits.
bool ReachesTooFar(const Window& window) {
  constexpr int64_t kFarthest = 1 << 16;
  return std::ranges::any_of(
      std::array{&window.strides, &window.dilations, &window.pads_begin, &window.pads_end},
      [](const Ints* values) { return std::ranges::max(*values) > kFarthest; });
}

}  // namespace

bool Suits(const Node& node) {
  // One axis is kept spare for describing groups and broadcasts.
  const auto fits = [](Value value) { return value.rank() < DNNL_MAX_NDIMS; };
  const auto has_far_window = [](const auto& op) {
    if constexpr (requires { op.window; }) return ReachesTooFar(op.window);
    return false;
  };
  return node.input(0).dtype() == DType::kF32 && node.input(0).type().element_count() > 0 &&
         fits(node.output()) && std::ranges::all_of(node.inputs(), fits) &&
         !std::visit(has_far_window, node.op());
}

std::string Version() {
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace netparity::onednn
