#include "kernels/cpu/compact.h"

#include <algorithm>
#include <cstring>

#include "graph/error.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/simd/halves.h"
#include "kernels/simd/layers/half_product.h"

namespace netparity::cpu {
namespace {

constexpr const char* kName = "compact";

bool FitsBytes(const Tensor& integers) {
  return integers.ForEachRows([](int64_t /*first*/, const Tensor& rows) {
    uint32_t bits = 0;
    for (const int32_t value : rows.values<int32_t>()) bits |= value;
    return bits <= UINT8_MAX;
  });
}

std::optional<DType> CompactType(const Operand& operand) {
  // A smaller one stays in the cache anyway.
  constexpr int64_t kLeastElements = 1 << 16;
  if (!operand.constant || operand.constant->size() < kLeastElements) return std::nullopt;
  if (operand.constant->dtype() == DType::kI32 && operand.Passes("u8", FitsBytes))
    return DType::kU8;
  if (operand.constant->dtype() != DType::kF32) return std::nullopt;
  if (operand.Passes("bf16", simd::FitsBf16)) return DType::kBf16;
  return operand.Passes("f16", simd::FitsF16) ? std::optional(DType::kF16) : std::nullopt;
}

Tensor PackTable(DType type, const Tensor& table) {
  Tensor packed = AllocateBuffer({type, table.shape()});
  const int64_t width = table.size() / table.shape()[0];
  table.ForEachRows([&](int64_t first, const Tensor& rows) {
    if (type == DType::kU8) {
      std::ranges::copy(rows.values<int32_t>(),
                        static_cast<uint8_t*>(packed.mutable_data()) + (first * width));
    } else {
      std::ranges::transform(rows.values<float>(),
                             static_cast<uint16_t*>(packed.mutable_data()) + (first * width),
                             [type](float value) { return simd::HalfBits(value, type); });
    }
    return true;
  });
  return packed;
}

Kernel TableKernel(const Node& node, const Tensor& table) {
  const int64_t width = table.size() / table.shape()[0];
  const auto widen = simd::HalfKernelsFor(table.dtype(), SimdWidth()).widen;
  const auto gather = [=, indices = node.input(1).type()](const Buffers& buffers) {
    Ints rows = Tensor::Borrowing(indices, const_cast<void*>(buffers.inputs[1])).ToInts();
    for (int64_t& row : rows) row = ResolveIndex(row, table.shape()[0]);
    ParallelFor(std::ssize(rows), width, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        if (table.dtype() == DType::kU8) {
          std::copy_n(static_cast<const uint8_t*>(table.data()) + (rows[i] * width), width,
                      OutputAs<int32_t>(buffers) + (i * width));
        } else {
          widen(static_cast<const uint16_t*>(table.data()) + (rows[i] * width), width,
                FloatOutput(buffers) + (i * width));
        }
      }
    });
  };
  return LoopKernel(SimdKernelName(fmt::format("{}_table_{}", kName, table.dtype())),
                    {std::nullopt, Layout::RowMajor(node.input(1).rank())}, RowMajorOutputs(node),
                    gather);
}

}  // namespace

std::optional<KernelChoice> CompactProduct(const SimdLayer& layer, const Operand& weights) {
  const std::optional<DType> type =
      layer.problem.is_matrix_product() ? CompactType(weights) : std::nullopt;
  if (!type) return std::nullopt;
  return KernelChoice{kName, [layer, type = *type] {
                        return ToKernel(
                            SimdKernelName(fmt::format("{}_{}", kName, type)), layer,
                            simd::MakeHalfProduct(layer.problem, layer.weights, type, SimdWidth()));
                      }};
}

std::optional<KernelChoice> CompactTable(const Node& node, Operands operands) {
  const std::optional<DType> type =
      node.op() == Op(Gather{0}) ? CompactType(operands[0]) : std::nullopt;
  if (!type) return std::nullopt;
  return KernelChoice{kName, [&node, operands, type = *type] {
                        return TableKernel(
                            node, operands[0].PackedByRows(fmt::format("table of {}", type),
                                                           std::bind_front(PackTable, type)));
                      }};
}

}  // namespace netparity::cpu
