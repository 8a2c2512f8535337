// The fast path: oneDNN's primitives on float32, with channels-last images.

#include "kernels/backend.h"

#include <oneapi/dnnl/dnnl.hpp>

#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "kernels/onednn/choices.h"
#include "kernels/onednn/instruction_set.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/source_digest.h"

namespace netparity::onednn {
namespace {

template <typename T>
concept HasKernel = requires(const T& op, const Node& node) { Prepare(op, node, Operands()); };

// What all kernels ask of their operands.
Support SupportsOperands(const Node& node) {
  const bool takes_any_type =
      IsDataMovement(node.op()) || IsOneOf<Binary, Compare, Select, Cast>(node.op());
  Values values = node.inputs();
  values.push_back(node.output());
  for (const Value value : values) {
    const bool is_data = value == node.input(0);
    if (value.dtype() == DType::kF64 ||
        (is_data && !takes_any_type && value.dtype() != DType::kF32)) {
      return Support::No(fmt::format("oneDNN computes in f32, not {}", value.dtype()));
    }
    // One axis is kept spare for describing groups and broadcasts.
    if (value.rank() >= DNNL_MAX_NDIMS) return Support::No("too many dimensions for oneDNN");
  }
  const auto is_empty = [](Value value) { return value.type().element_count() == 0; };
  if (!is_empty(node.output()) && !node.Is<Concat>() && is_empty(node.input(0))) {
    return Support::No("oneDNN writes no result for an empty input");
  }
  return Support::Yes();
}

// oneDNN reckons offsets into an image in 32 bits.
bool ReachesTooFar(const Window& window) {
  constexpr int64_t kFarthest = 1 << 16;
  return std::ranges::any_of(
      std::array{&window.strides, &window.dilations, &window.pads_begin, &window.pads_end},
      [](const Ints* values) { return std::ranges::max(*values) > kFarthest; });
}

template <typename T>
Support SupportsTyped(const T& op, const Node& node) {
  if constexpr (requires { op.window; }) {
    if (ReachesTooFar(op.window))
      return Support::No("a stride, dilation or pad is too large for oneDNN");
  }
  if constexpr (!HasKernel<T>) {
    return Support::No(fmt::format("oneDNN has no {}", T::kName));
  } else if constexpr (requires { Supports(op, node); }) {
    const Support own = Supports(op, node);
    return own ? SupportsOperands(node) : own;
  } else {
    return SupportsOperands(node);
  }
}

template <typename T>
Kernel PrepareTyped(const T& op, const Node& node, Operands operands) {
  if constexpr (HasKernel<T>) return Prepare(op, node, operands);
  FailInternal("oneDNN has no {}", T::kName);
}

class OneDnnBackend final : public Backend {
 public:
  std::string_view name() const override { return "onednn"; }

  std::string Description() const override {
    const dnnl::version_t& version = *dnnl::version();
    return fmt::format("the fast path: oneDNN {}.{}.{}, with packed weights and fused layers",
                       version.major, version.minor, version.patch);
  }

  std::string KernelVersion() const override {
    return fmt::format("{}; sources {}", Description(), kSourceDigest);
  }

  std::string InstructionSet() const override { return onednn::InstructionSet(); }

  Support LimitInstructionSet(std::string_view name) const override {
    return onednn::LimitInstructionSet(name);
  }

  Support Supports(const Node& node) const override {
    return std::visit([&](const auto& op) { return SupportsTyped(op, node); }, node.op());
  }

  Kernel Prepare(const Node& node, Operands operands) const override {
    return std::visit([&](const auto& op) { return PrepareTyped(op, node, operands); }, node.op());
  }

  std::vector<KernelChoice> Choices(const Node& node, Operands operands,
                                    Arithmetic arithmetic) const override {
    return ListChoices(node, operands, arithmetic, Backend::Choices(node, operands, arithmetic)[0]);
  }

  Kernel PrepareReorder(const TensorType& type, const Layout& from,
                        const Layout& to) const override {
    return onednn::PrepareReorder(type, from, to);
  }
};

[[maybe_unused]] const bool kRegistered = RegisterBackend(std::make_unique<OneDnnBackend>());

}  // namespace
}  // namespace netparity::onednn
