// The fast path, which goes by the name of oneDNN. For each node it chooses among oneDNN's
// primitives, our SIMD kernels and the plain loops, so it runs every graph without the reference.
#include "kernels/backend.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "graph/error.h"
#include "graph/spell_out.h"
#include "kernels/cpu/choices.h"
#include "kernels/cpu/joins/joins.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/source_digest.h"
#include "kernels/onednn/instruction_set.h"
#include "kernels/onednn/kernels.h"
#include "kernels/plain/kernels.h"

namespace netparity::cpu {
namespace {

template <typename T>
concept HasPrimitive =
    requires(const T& op, const Node& node) { onednn::Prepare(op, node, Operands()); };
template <typename T>
concept HasSimdKernel =
    requires(const T& op, const Node& node) { cpu::Prepare(op, node, Operands()); };

template <typename T>
Support SupportsTyped(const T& /*op*/) {
  // Placement then takes it apart, and its parts get fast kernels.
  if constexpr (Decomposes<T> && !HasPrimitive<T> && !HasSimdKernel<T>)
    return Support::No(fmt::format("there is no kernel for a whole {}", T::kName));
  return Support::Yes();
}

template <typename T>
std::optional<Kernel> PrepareFast(const T& op, const Node& node, Operands operands) {
  std::optional<Kernel> kernel;
  if constexpr (HasPrimitive<T>) kernel = onednn::Prepare(op, node, operands);
  if constexpr (HasSimdKernel<T>) {
    if (!kernel) kernel = cpu::Prepare(op, node, operands);
  }
  return kernel;
}

// Marks the kernel of a node that only moves the values of an image, in a way known beforehand.
Kernel WithMoveSketch(Kernel kernel, const Node& node, Operands operands) {
  const Value x = node.input(0);
  if (!IsOneOf<Concat, Gather, Slice>(node.op()) || x.dtype() != DType::kF32 || x.rank() != 4 ||
      !kernel.may_embed.empty())
    return kernel;
  if (!node.Is<Gather>()) return WithSketch(std::move(kernel), {.moves = true});
  if (!operands[1].constant || node.input(1).rank() != 1) return kernel;
  Ints indices = operands[1].constant->ToInts();
  const auto is_inside = [extent = x.shape()[node.As<Gather>().axis]](int64_t index) {
    return 0 <= index && index < extent;
  };
  if (!std::ranges::all_of(indices, is_inside)) return kernel;
  return WithSketch(std::move(kernel), {.moves = true, .indices = std::move(indices)});
}

class CpuBackend final : public Backend {
 public:
  std::string_view name() const override { return "onednn"; }
  std::string Description() const override {
    return fmt::format("the fast path: oneDNN {}, with packed weights and fused layers",
                       onednn::Version());
  }
  std::string KernelVersion() const override {
    return fmt::format("{}; sources {}", Description(), kSourceDigest);
  }
  std::string InstructionSet() const override { return onednn::InstructionSet(); }
  Support LimitInstructionSet(std::string_view name) const override {
    return onednn::LimitInstructionSet(name);
  }

  Support Supports(const Node& node) const override {
    return std::visit([](const auto& op) { return SupportsTyped(op); }, node.op());
  }

  Kernel Prepare(const Node& node, Operands operands) const override {
    std::optional<Kernel> fast;
    if (onednn::Suits(node))
      fast = std::visit([&](const auto& op) { return PrepareFast(op, node, operands); }, node.op());
    return fast ? *std::move(fast) : WithMoveSketch(plain::Prepare(node, operands), node, operands);
  }

  std::vector<KernelChoice> Choices(const Node& node, Operands operands,
                                    Arithmetic arithmetic) const override {
    return ListChoices(node, operands, arithmetic, Backend::Choices(node, operands, arithmetic)[0]);
  }

  Kernel PrepareReorder(const TensorType& type, const Layout& from,
                        const Layout& to) const override {
    std::optional<Kernel> fast = onednn::PrepareReorder(type, from, to);
    return fast ? WithSketch(*std::move(fast), {.moves = true})
                : plain::PrepareReorder(type, from, to);
  }

  std::vector<Join> Joins(std::span<const Step> steps,
                          std::span<const size_t> last_reads) const override {
    return FindJoins(steps, last_reads);
  }
};

[[maybe_unused]] const bool kRegistered = RegisterBackend(std::make_unique<CpuBackend>());

}  // namespace
}  // namespace netparity::cpu
