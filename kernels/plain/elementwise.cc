#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <span>

#include "graph/narrow_types.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/plain/kernels.h"
#include "kernels/plain/scalar_math.h"

namespace netparity::plain {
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

// A float that the integer type cannot hold gives its lowest value, as on x86 and in the reference.
template <typename To, typename From>
To Convert(From x) {
  if constexpr (std::is_floating_point_v<From> && std::signed_integral<To>) {
    constexpr To kLowest = std::numeric_limits<To>::lowest();
    const bool fits = std::abs(x) < -static_cast<From>(kLowest);
    if (!fits) return kLowest;
  }
  return static_cast<To>(x);
}

template <typename T>
bool Holds(CompareKind kind, T a, T b) {
  if (kind == CompareKind::kEqual) return a == b;
  if (kind == CompareKind::kNotEqual) return a != b;
  return kind == CompareKind::kLess ? a < b : a <= b;
}

}  // namespace

Kernel Prepare(const Unary& op, const Node& node, Operands operands) {
  Kernel kernel = DispatchFloat(node.output().dtype(), [&]<typename T> {
    return Map<T, T>("loop:unary", node, operands, [op](T x) { return Apply(op, x); });
  });
  if (!operands[0].constant) kernel.may_overwrite = 0;
  kernel.keeps_finite = KeepsFinite(op);
  return kernel;
}

Kernel Prepare(const Binary& op, const Node& node, Operands operands) {
  Kernel kernel = DispatchDType(node.output().dtype(), [&]<typename T> {
    return Map<T, T, T>("loop:binary", node, operands, [op](T a, T b) {
      if constexpr (std::is_floating_point_v<T>) {
        return Apply(op, a, b);
      } else {
        return static_cast<T>(
            ApplyToIntegers(op.kind, static_cast<int64_t>(a), static_cast<int64_t>(b),
                            static_cast<int64_t>(std::numeric_limits<T>::lowest())));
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

Kernel Prepare(const Cast& op, const Node& node, Operands operands) {
  return DispatchDType(node.input(0).dtype(), [&]<typename From> {
    return DispatchDType(op.to, [&]<typename To> {
      Kernel kernel =
          Map<To, From>("loop:cast", node, operands, [](From x) { return Convert<To>(x); });
      // Narrowing may give infinity.
      kernel.keeps_finite = !std::is_same_v<From, double>;
      return kernel;
    });
  });
}

Kernel Prepare(const Confine& op, const Node& node, Operands operands) {
  Kernel kernel = DispatchDType(node.output().dtype(), [&]<typename T> {
    return Map<T, T>("loop:confine", node, operands, [op, type = &TraitsOf(op.to)](T x) {
      if constexpr (std::is_floating_point_v<T>) {
        if (op.only_overflows)
          return std::abs(x) > type->highest && std::abs(x) < 1e30 ? x * INFINITY : x;
        return op.is_noise && std::is_same_v<T, double>
                   ? x
                   : static_cast<T>(RoundedTo(*type, x, op.saturates));
      } else {
        return static_cast<T>(WrappedTo(*type, static_cast<int64_t>(x)));
      }
    });
  });
  kernel.keeps_finite = op.saturates || IsInteger(op.to);
  return kernel;
}

Kernel Prepare(const Quantize& op, const Node& node, Operands operands) {
  const auto lowest = static_cast<double>(TraitsOf(op.to).lowest);
  const auto highest = static_cast<double>(TraitsOf(op.to).highest);
  const auto prepare = [&]<typename T> {
    return Map<int32_t, T, T, int32_t>(
        "loop:quantize", node, operands, [=](T x, T scale, int32_t zero) {
          const double code = static_cast<double>(std::nearbyint(static_cast<float>(x) /
                                                                 static_cast<float>(scale))) +
                              zero;
          return static_cast<int32_t>(code > lowest ? std::min(code, highest) : lowest);
        });
  };
  return node.input(0).dtype() == DType::kF32 ? prepare.operator()<float>()
                                              : prepare.operator()<double>();
}

Kernel Prepare(const RandomDraw& op, const Node& node, Operands /*operands*/) {
  return LoopKernel("loop:draw", RowMajorInputs(node), RowMajorOutputs(node),
                    [op](const Buffers& buffers) {
                      op.Fill(*InputAs<int64_t>(buffers, 0),
                              std::span(FloatOutput(buffers), ElementCount(op.shape)));
                    });
}

Kernel Prepare(const Dropout& op, const Node& node, Operands /*operands*/) {
  const size_t count = node.output().type().element_count();
  return DispatchFloat(node.output().dtype(), [&]<typename T> {
    return LoopKernel("loop:dropout", RowMajorInputs(node), RowMajorOutputs(node),
                      [op, count](const Buffers& buffers) {
                        const std::span mask(OutputAs<bool>(buffers, 1), count);
                        op.FillMask(*InputAs<int64_t>(buffers, 1), mask);
                        const T scale = 1 / (T{1} - op.ratio);
                        for (size_t i = 0; i < count; ++i)
                          OutputAs<T>(buffers)[i] =
                              InputAs<T>(buffers, 0)[i] * (mask[i] ? scale : 0);
                      });
  });
}

}  // namespace netparity::plain
