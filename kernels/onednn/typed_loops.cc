// Elementwise operators that oneDNN lacks, or lacks for integers and booleans. Masks and indices
// are made of these, and would otherwise send a transformer back and forth to the reference.

#include <algorithm>

#include "graph/error.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/onednn/scalar_math.h"
#include "kernels/onednn/strided_loop.h"

namespace netparity::onednn {
namespace {

template <typename Out, typename... In, typename Function, size_t... kIndex>
void MapElements(const StridedLoop& loop, const Buffers& buffers, const Function& function,
                 std::index_sequence<kIndex...> /*indices*/) {
  auto* out = static_cast<Out*>(buffers.outputs[0]);
  const std::tuple in(static_cast<const In*>(buffers.inputs[kIndex])...);
  loop.ForEachElement([=](const StridedLoop::Offsets& at) {
    out[at[0]] = function(std::get<kIndex>(in)[at[kIndex + 1]]...);
  });
}

// The inputs broadcast, and are read in whatever layouts they have.
template <typename Out, typename... In, typename Function>
Kernel Map(const char* name, const Node& node, Operands operands, Function function) {
  const Value result = node.output();
  const Layout layout = ResultLayout(node, operands);
  std::vector<std::optional<Layout>> layouts;
  std::vector<Ints> strides = {layout.Strides(result.shape())};
  for (size_t i = 0; i < operands.size(); ++i) {
    layouts.emplace_back(operands[i].layout);
    strides.push_back(BroadcastStrides(node.input(i).shape(), operands[i].layout, result.rank()));
  }
  return LoopKernel(
      name, std::move(layouts), {layout},
      [loop = StridedLoop(result.shape(), layout, strides), function](const Buffers& buffers) {
        MapElements<Out, In...>(loop, buffers, function, std::index_sequence_for<In...>());
      });
}

// Wraps around on overflow, as the reference does.
int64_t ApplyToIntegers(BinaryKind kind, int64_t a, int64_t b) {
  if (kind == BinaryKind::kMax) return std::max(a, b);
  if (kind == BinaryKind::kMin) return std::min(a, b);
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  if (kind == BinaryKind::kMul) return static_cast<int64_t>(x * y);
  return static_cast<int64_t>(kind == BinaryKind::kAdd ? x + y : x - y);
}

template <typename T>
bool Holds(CompareKind kind, T a, T b) {
  if (kind == CompareKind::kEqual) return a == b;
  if (kind == CompareKind::kNotEqual) return a != b;
  return kind == CompareKind::kLess ? a < b : a <= b;
}

}  // namespace

Support Supports(const Binary& op, const Node& node) {
  if (IsFloat(node.output().dtype()) || KeepsFinite(op)) return Support::Yes();
  return Support::No(fmt::format("oneDNN has no {} for integers", EnumName(op.kind)));
}

Kernel PrepareBinaryLoop(const Binary& op, const Node& node, Operands operands) {
  Kernel kernel = DispatchDType(node.output().dtype(), [&]<typename T> {
    return Map<T, T, T>("loop:binary", node, operands, [op](T a, T b) {
      if constexpr (std::is_floating_point_v<T>) {
        return Apply(op, a, b);
      } else {
        return static_cast<T>(
            ApplyToIntegers(op.kind, static_cast<int64_t>(a), static_cast<int64_t>(b)));
      }
    });
  });
  kernel.keeps_finite = KeepsFinite(op);
  return kernel;
}

Kernel Prepare(const Compare& op, const Node& node, Operands operands) {
  return DispatchDType(node.input(0).dtype(), [&]<typename T> {
    return Map<bool, T, T>("loop:compare", node, operands,
                           [op](T a, T b) { return Holds(op.kind, a, b); });
  });
}

Kernel Prepare(const Select& /*op*/, const Node& node, Operands operands) {
  return DispatchDType(node.output().dtype(), [&]<typename T> {
    return Map<T, bool, T, T>("loop:select", node, operands,
                              [](bool first, T a, T b) { return first ? a : b; });
  });
}

Support Supports(const Cast& op, const Node& node) {
  if (!IsFloat(node.input(0).dtype()) || !IsInteger(op.to)) return Support::Yes();
  return Support::No("only the reference can say which integer an out-of-range float gives");
}

Kernel Prepare(const Cast& op, const Node& node, Operands operands) {
  return DispatchDType(node.input(0).dtype(), [&]<typename From> {
    return DispatchDType(op.to, [&]<typename To> {
      return Map<To, From>("loop:cast", node, operands, [](From x) { return static_cast<To>(x); });
    });
  });
}

}  // namespace netparity::onednn
