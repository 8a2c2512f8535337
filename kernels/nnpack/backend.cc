// Convolutions on the NNPACK inside LibTorch.

#include "kernels/backend.h"

#include <ATen/ops/_nnpack_available.h>
#include <ATen/ops/_nnpack_spatial_convolution.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "graph/error.h"

namespace netparity {
namespace {

at::Tensor Wrap(const void* data, const Shape& shape) {
  return at::from_blob(const_cast<void*>(data), shape, at::kFloat);
}

void RunNnpack(const Node& node, const Buffers& buffers) {
  const c10::InferenceMode no_autograd;
  at::Tensor weights = Wrap(buffers.inputs[1], node.input(1).shape());
  Ints pads = node.As<Conv>().window.pads_begin;
  // For 3x3, NNPACK chooses Winograd's F(6x6, 3x3), whose error is 11 to 25 times the reference's.
  // With a column of zeros on either side it chooses its FFT, which is as good as the reference.
  if (SpatialExtents(node.input(1).shape()) == Ints{3, 3}) {
    weights = at::constant_pad_nd(weights, {1, 1});
    ++pads[1];
  }
  const at::Tensor result = at::_nnpack_spatial_convolution(
      Wrap(buffers.inputs[0], node.input(0).shape()), weights,
      Wrap(buffers.inputs[2], node.input(2).shape()), pads, /*stride=*/{1, 1});
  std::memcpy(buffers.outputs[0], result.data_ptr(), node.output().type().byte_size());
}

// A transform spreads NaN and infinity over a whole tile.
void RunCarefully(const Node& node, const Buffers& buffers) {
  const Shape& in = node.input(0).shape();
  const Shape& kernel = node.input(1).shape();
  const Window& window = node.As<Conv>().window;
  const int64_t taps = ElementCount(kernel, 1, 4);
  const auto input = [&](size_t index) { return static_cast<const float*>(buffers.inputs[index]); };
  for (int64_t i = 0; i < node.output().type().element_count(); ++i) {
    const Ints at = Coordinates(i, node.output().shape());
    double sum = input(2)[at[1]];
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t channel = tap / (kernel[2] * kernel[3]);
      const int64_t row = window.Position(0, at[2], tap / kernel[3] % kernel[2]);
      const int64_t column = window.Position(1, at[3], tap % kernel[3]);
      const bool inside = 0 <= row && row < in[2] && 0 <= column && column < in[3];
      const double x =
          inside ? input(0)[(((((at[0] * in[1]) + channel) * in[2]) + row) * in[3]) + column] : 0;
      sum += x * input(1)[(at[1] * taps) + tap];
    }
    static_cast<float*>(buffers.outputs[0])[i] = static_cast<float>(sum);
  }
}

class NnpackBackend final : public Backend {
 public:
  std::string_view name() const override { return "nnpack"; }
  std::string Description() const override {
    return "convolutions on the NNPACK inside LibTorch; all else stays on the reference";
  }
  std::string InstructionSet() const override { return at::_nnpack_available() ? "avx2" : "none"; }

  Support Supports(const Node& node) const override {
    if (!node.Is<Conv>()) return Support::No("NNPACK has only convolutions");
    if (!at::_nnpack_available()) return Support::No("NNPACK needs AVX2");
    const Conv& conv = node.As<Conv>();
    const Window& window = conv.window;
    const Ints kernel = SpatialExtents(node.input(1).shape());
    const Ints ones = {1, 1};
    if (kernel.size() != 2 || node.output().dtype() != DType::kF32)
      return Support::No("it is not 2-D, or not float32");
    if (!conv.has_bias) return Support::No("it has no bias");
    if (window.strides != ones || window.dilations != ones || conv.groups != 1)
      return Support::No("it is strided, dilated or grouped");
    if ((kernel[0] == 1) != (kernel[1] == 1))
      return Support::No("its kernel is one row or one column");
    if (window.pads_begin != window.pads_end || window.pads_end[0] >= kernel[0] ||
        window.pads_end[1] >= kernel[1])
      return Support::No("its padding is uneven, or as wide as its kernel");
    if (node.input(0).type().element_count() == 0) return Support::No("its input is empty");
    const bool has_other_steps =
        !conv.post_ops.steps.empty() && conv.post_ops != PostOps{{Unary{UnaryKind::kRelu}}};
    return has_other_steps ? Support::No("NNPACK fuses only a relu") : Support::Yes();
  }

  Kernel Prepare(const Node& node, std::span<const Operand> /*operands*/) const override {
    return {.name = "nnpack",
            .input_layouts = RowMajorInputs(node),
            .output_layouts = RowMajorOutputs(node),
            .bind = [&node](const Buffers& buffers) -> BoundKernel {
              return [&node, buffers](Data data) {
                (data == Data::kFinite ? RunNnpack : RunCarefully)(node, buffers);
                if (node.As<Conv>().post_ops.steps.empty()) return;
                // LibTorch does not pass NNPACK's own activation on.
                for (float& y : std::span(static_cast<float*>(buffers.outputs[0]),
                                          node.output().type().element_count()))
                  y = y < 0 ? 0 : y;
              };
            }};
  }
};

[[maybe_unused]] const bool kRegistered = RegisterBackend(std::make_unique<NnpackBackend>());

}  // namespace
}  // namespace netparity
