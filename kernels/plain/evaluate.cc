#include "kernels/plain/evaluate.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "graph/error.h"
#include "graph/spell_out.h"
#include "kernels/plain/kernels.h"
#include "kernels/plain/layouts.h"

namespace netparity::plain {
namespace {

Tensors RunPrimitive(const Op& op, const Tensors& operands) {
  Graph graph;
  Values inputs;
  std::vector<Operand> described;
  for (const Tensor& operand : operands) {
    inputs.push_back(graph.AddInput(std::to_string(inputs.size()), operand.type()));
    described.push_back({Layout::RowMajor(operand.type().rank())});
  }
  const Node& node = graph.Add(op, inputs);
  const Kernel kernel = Prepare(node, described);
  if (kernel.is_view())
    return {
        FromLayout(operands[0].Loaded().Reshaped(node.output().shape()), kernel.output_layouts[0])};

  Tensors held;
  Tensors results;
  Buffers buffers;
  for (size_t i = 0; i < operands.size(); ++i)
    buffers.inputs.push_back(
        held.emplace_back(ToLayout(operands[i].Loaded(), kernel.input_layouts[i].value())).data());
  for (const Value output : node.outputs())
    buffers.outputs.push_back(results.emplace_back(output.type()).mutable_data());
  kernel.bind(buffers)(Data::kMayHoldNanOrInfinity);
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = FromLayout(results[i], kernel.output_layouts[i]);
  return results;
}

// If the result is a run of whole rows of the first operand, the first of them.
std::optional<int64_t> FirstOfRows(const Op& op, const Tensors& operands) {
  if (const auto* slice = std::get_if<Slice>(&op); slice != nullptr && !slice->shape.empty()) {
    Slice rows = WholeSlice(operands[0].shape());
    rows.starts[0] = slice->starts[0];
    rows.shape[0] = slice->shape[0];
    return rows == *slice ? std::optional(rows.starts[0]) : std::nullopt;
  }
  const auto* gather = std::get_if<Gather>(&op);
  if (gather == nullptr || gather->axis != 0) return std::nullopt;
  const Ints rows = operands[1].ToInts();
  const bool is_run =
      rows.front() >= 0 && rows.back() < operands[0].shape()[0] &&
      std::ranges::adjacent_find(
          rows, [](int64_t a, int64_t b) { return a >= b || a + 1 != b; }) == rows.end();
  return is_run ? std::optional(rows.front()) : std::nullopt;
}

// Each length of a text takes the start of one table of positions, and need not hold a copy.
std::optional<Tensor> AsView(const Op& op, const Tensors& operands, const TensorType& result) {
  constexpr size_t kCacheLine = 64;
  const std::optional<int64_t> first = FirstOfRows(op, operands);
  if (!first) return std::nullopt;
  const size_t offset = operands[0].byte_size() / operands[0].shape()[0] * *first;
  if (offset % kCacheLine != 0) return std::nullopt;
  const auto table = std::make_shared<Tensor>(operands[0].Loaded());
  return Tensor(result,
                std::shared_ptr<void>(table, static_cast<char*>(table->mutable_data()) + offset));
}

// The arithmetic of shapes is mostly picking extents and joining them. Preparing a kernel would
// cost far more than the copy.
std::optional<Tensor> AsCopy(const Op& op, const Tensors& operands, const TensorType& type) {
  constexpr int64_t kMostElements = 64;
  if (type.element_count() > kMostElements) return std::nullopt;
  const std::optional<int64_t> first = FirstOfRows(op, operands);
  const bool joins_lists = std::holds_alternative<Concat>(op) && type.rank() == 1;
  if (!first && !joins_lists) return std::nullopt;
  Tensor result(type);
  auto* to = static_cast<char*>(result.mutable_data());
  if (first) {
    const Tensor table = operands[0].Loaded();
    const size_t offset = table.byte_size() / table.shape()[0] * *first;
    std::copy_n(static_cast<const char*>(table.data()) + offset, result.byte_size(), to);
    return result;
  }
  for (const Tensor& part : operands)
    to = std::copy_n(static_cast<const char*>(part.data()), part.byte_size(), to);
  return result;
}

Kernel PrepareByParts(const Node& node) {
  Kernel kernel = LoopKernel(
      "loop:parts", RowMajorInputs(node), RowMajorOutputs(node),
      [op = node.op(), types = node.input_types()](const Buffers& buffers) {
        Tensors operands;
        for (size_t i = 0; i < types.size(); ++i)
          operands.push_back(Tensor::Borrowing(types[i], const_cast<void*>(buffers.inputs[i])));
        for (size_t i = 0; const Tensor& result : Evaluate(op, operands))
          std::memcpy(buffers.outputs[i++], result.data(), result.byte_size());
      });
  kernel.keeps_finite = false;
  return kernel;
}

}  // namespace

Kernel Prepare(const Node& node, Operands operands) {
  if (IsFused(node.op())) return PrepareByParts(node);
  return std::visit(
      [&]<typename T>(const T& op) -> Kernel {
        if constexpr (Decomposes<T>) {
          return PrepareByParts(node);
        } else if constexpr (std::is_same_v<T, Input> || std::is_same_v<T, Constant>) {
          FailInternal("a leaf has nothing to compute");
        } else {
          return Prepare(op, node, operands);
        }
      },
      node.op());
}

Tensors Evaluate(const Op& op, const Tensors& operands) {
  Types given;
  given.reserve(operands.size());
  for (const Tensor& operand : operands) given.push_back(operand.type());
  const Types types = InferTypes(op, given);
  if (IsOneOf<Identity, Copy, Reshape>(op)) return {operands[0].Reshaped(types[0].shape)};
  if (std::ranges::all_of(types, [](const TensorType& type) { return type.element_count() == 0; }))
    return Tensors(types.begin(), types.end());
  if (std::optional<Tensor> copy = AsCopy(op, operands, types[0])) return {*std::move(copy)};
  if (std::optional<Tensor> view = AsView(op, operands, types[0])) return {*std::move(view)};
  if (!IsComposite(op)) return RunPrimitive(op, operands);
  Tensors results =
      ComputeByParts(Decomposition(op, given), operands, std::identity(), EvaluateInFloat64);
  for (size_t i = 0; i < results.size(); ++i) results[i] = results[i].ConvertedTo(types[i].dtype);
  return results;
}

Tensors EvaluateInFloat64(const Op& op, Tensors operands) {
  std::ranges::transform(operands, operands.begin(), InFloat64);
  const auto* cast = std::get_if<Cast>(&op);
  Tensors results =
      Evaluate(cast != nullptr && IsFloat(cast->to) ? Cast{DType::kF64} : op, operands);
  std::ranges::transform(results, results.begin(), InFloat64);
  return results;
}

}  // namespace netparity::plain
