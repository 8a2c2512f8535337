#include <algorithm>
#include <mutex>

#include "graph/error.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/simd_layer.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/plain/kernels.h"
#include "kernels/simd/layers/blocked.h"
#include "kernels/simd/layers/integer.h"

namespace netparity::cpu {
namespace {

int32_t Lowest(DType dtype) { return static_cast<int32_t>(TraitsOf(dtype).lowest); }

// From the scale and the zero point in inputs 1 and 2.
simd::Grid GridOf(DType dtype, const Buffers& buffers) {
  const long double zero = *InputAs<int32_t>(buffers, 2);
  return {*FloatInput(buffers, 1), static_cast<float>(TraitsOf(dtype).lowest - zero),
          static_cast<float>(TraitsOf(dtype).highest - zero)};
}

// Packing would cut another value short.
void RequireCodesOf(const Tensor& codes, DType dtype) {
  const auto [least, most] = std::ranges::minmax(codes.values<int32_t>());
  Require(TraitsOf(dtype).lowest <= least && most <= TraitsOf(dtype).highest,
          "its codes are not all {}", dtype);
}

// Nothing is made of an infinite scale, or of weights that change from run to run.
bool ArePackable(Operands weights) {
  return std::ranges::all_of(
      weights, [](const Operand& operand) { return operand.constant && operand.IsFinite(); });
}

SimdLayer AsProduct(const Node& node) {
  const int64_t out = node.output().shape().back();
  const int64_t rows = node.output().type().element_count() / out;
  return {.problem = {.in_channels = node.input(0).shape().back(),
                      .in_height = rows,
                      .out_channels = out,
                      .out_height = rows},
          .layout = Layout::RowMajor(node.output().rank())};
}

SimdLayer AsConvolution(const IntegerLayer& op, const Node& node) {
  const Shape& x = node.input(0).shape();
  const Shape& w = node.input(3).shape();
  const Shape& y = node.output().shape();
  return {.problem = {x[0], x[1], x[2], x[3], y[1], y[2], y[3], w[2], w[3], op.strides[0],
                      op.strides[1], op.pads_begin[0], op.pads_begin[1]},
          .layout = Layout::ChannelsLast(4)};
}

}  // namespace

std::optional<Kernel> Prepare(const Snap& op, const Node& node, Operands operands) {
  if (TraitsOf(op.to).bits > 16) return std::nullopt;
  const Layout scalar = Layout::RowMajor(0);
  const auto snap = [op, count = node.output().type().element_count(),
                     loop = simd::CodeLoopsFor(SimdWidth()).snap](const Buffers& buffers) {
    ParallelFor(count, 1, [&](int64_t begin, int64_t end) {
      loop(FloatInput(buffers, 0) + begin, end - begin, GridOf(op.to, buffers),
           FloatOutput(buffers) + begin);
    });
  };
  Kernel kernel = LoopKernel(SimdKernelName("snap"), {operands[0].layout, scalar, scalar},
                             {operands[0].layout}, snap);
  if (node.output().rank() > 0) kernel.may_overwrite = 0;
  return kernel;
}

Kernel Prepare(const DynamicRange& /*op*/, const Node& node, Operands operands) {
  const auto find = [count = node.input(0).type().element_count(),
                     loop = simd::CodeLoopsFor(SimdWidth()).extremes](const Buffers& buffers) {
    simd::Extremes all;
    std::mutex mutex;
    ParallelFor(count, 1, [&](int64_t begin, int64_t end) {
      const simd::Extremes part = loop(FloatInput(buffers, 0) + begin, end - begin);
      const std::scoped_lock lock(mutex);
      all = {std::min(all.least, part.least), std::max(all.most, part.most)};
    });
    std::tie(*FloatOutput(buffers), *OutputAs<int32_t>(buffers, 1)) =
        plain::ScaleAndZero(all.least, all.most);
  };
  return LoopKernel(SimdKernelName("range"), {operands[0].layout}, RowMajorOutputs(node), find);
}

std::optional<Kernel> Prepare(const IntegerLayer& op, const Node& node, Operands operands) {
  const Value codes = node.input(3);
  if (TraitsOf(op.input).bits > 8 || TraitsOf(op.weights).bits > 8 ||
      !ArePackable(operands.subspan(3, 3)) || (!op.strides.empty() && op.strides.size() != 2) ||
      ElementCount(codes.shape(), 1, codes.rank()) > simd::IntegerConvolution::kMostTerms)
    return std::nullopt;
  SimdLayer layer = op.strides.empty() ? AsProduct(node) : AsConvolution(op, node);
  if (!TakePostOps(node, op.steps, layer) || layer.factor) return std::nullopt;

  const int32_t middle = op.weights == DType::kU8 ? 128 : 0;
  const Tensor scales = operands[4].constant.value().Loaded();
  const Tensor given_zeros = operands[5].constant.value().Loaded();
  std::vector<int32_t> zeros;
  RequireCodesOf(given_zeros, op.weights);
  for (const int32_t zero : given_zeros.values<int32_t>()) zeros.push_back(zero - middle);
  const bool has_zeros = std::ranges::count(zeros, 0) < std::ssize(zeros);
  const auto pack = [&](const Tensor& values) {
    RequireCodesOf(values, op.weights);
    return simd::IntegerConvolution::Pack(values, middle, has_zeros, SimdWidth());
  };
  const auto convolution = std::make_shared<const simd::IntegerConvolution>(
      layer.problem,
      operands[3].Packed(fmt::format("words of {}, {} at width {}", op.weights, has_zeros,
                                     static_cast<int>(SimdWidth())),
                         pack),
      scales.values<float>(), zeros, SimdWidth());

  std::vector<std::optional<Layout>> layouts = RowMajorInputs(node);
  std::fill_n(layouts.begin() + 3, 3, std::nullopt);
  layouts[0] = layouts[layer.addend.value_or(0)] = layer.layout;
  Kernel kernel = LoopKernel(
      SimdKernelName("integer"), layouts, {layer.layout},
      [convolution, input = op.input, has_bias = op.has_bias,
       addend = layer.addend](const Buffers& buffers) {
        convolution->Run({FloatInput(buffers, 0), has_bias ? FloatInput(buffers, 6) : nullptr,
                          addend ? FloatInput(buffers, *addend) : nullptr, FloatOutput(buffers)},
                         GridOf(input, buffers), buffers.scratch);
      });
  kernel.scratch_bytes = convolution->scratch_bytes();
  kernel.may_overwrite = layer.addend;
  return kernel;
}

std::optional<Kernel> Prepare(const BlockedLinear& op, const Node& node, Operands operands) {
  SimdLayer layer = AsProduct(node);
  const int64_t depth = layer.problem.in_channels;
  if (TraitsOf(op.weights).bits > 8 || (op.block % 8 != 0 && op.block < depth) ||
      !ArePackable(operands.subspan(1, 3)) || !TakePostOps(node, op.steps, layer))
    return std::nullopt;
  if (op.has_bias) layer.bias = 4;
  const simd::BlockedFormat format = {TraitsOf(op.weights).bits <= 4 ? 4 : 8, Lowest(op.weights),
                                      op.block};
  const auto packed = [&](size_t input) {
    return operands[input].PackedByRows(
        fmt::format("strips {} of {} in {} of {}", input, op.weights, op.block, depth),
        [&](const Tensor& values) {
          if (input != 1)
            return simd::PackBlockedEntries(values.Loaded(), format, depth,
                                            /*are_zeros=*/input == 3);
          return simd::PackBlockedCodes(
              values, format, [&](const Tensor& rows) { RequireCodesOf(rows, op.weights); });
        });
  };
  Kernel kernel = ToKernel(
      SimdKernelName("blocked"), layer,
      simd::MakeBlocked(layer.problem, {format, packed(1), packed(2), packed(3)}, SimdWidth()));
  kernel.input_layouts.insert(kernel.input_layouts.begin() + 1, 2, std::nullopt);
  return kernel;
}

}  // namespace netparity::cpu
