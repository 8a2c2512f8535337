#include "equivalence_tests/layers.h"

#include <cmath>
#include <cstdint>

#include "check/data/inputs.h"
#include "graph/error.h"
#include "graph/testing/property.h"
#include "kernels/libtorch/evaluate_op.h"

namespace netparity::test {

namespace {

Value Weights(GraphPicker& p, const Shape& shape, int64_t depth) {
  const double limit = std::sqrt(3.0 / static_cast<double>(depth));
  return p.Constant(shape, -limit, limit);
}

template <typename Layer>
Example Finish(GraphPicker& p, Layer op, Values inputs, bool may_sum = true) {
  if constexpr (requires { op.has_bias; }) {
    op.has_bias = PickBool();
    if (op.has_bias) inputs.push_back(p.Parameter({inputs[1].shape()[0]}));
  }
  if (may_sum && PickBool()) {
    inputs.push_back(p.Parameter(p.b().Emit(op, inputs).shape()));
    op.post_ops.steps.emplace_back(Binary{BinaryKind::kAdd});
  }
  using enum UnaryKind;
  if (PickBool())
    op.post_ops.steps.emplace_back(Unary{PickOf({kRelu, kClip, kGelu, kHardSwish, kSilu, kTanh,
                                                 kGeluTanh, kLeakyRelu, kHardSigmoid}),
                                         -0.5, 1});
  if (!std::is_same_v<Layer, Conv> && PickBool()) {
    inputs.push_back(p.Parameter(p.b().Emit(op, inputs).shape()));
    op.post_ops.steps.emplace_back(Binary{BinaryKind::kMul});
  }
  return p.Finish(p.b().EmitAll(op, inputs));
}

}  // namespace

Example PickDenseConv(bool non_finite) {
  GraphPicker p(non_finite);
  const int64_t in = PickOf<int64_t>({1, 2, 3, 3, 4, 17, 32, 64, 96, 255});
  const int64_t out = PickOf<int64_t>({1, 8, 24, 40, 64, 75, 144});
  const int64_t axes = PickOf<int64_t>({2, 2, 2, 1});
  const Ints kernel = PickBool() ? Ints(axes, 1) : PickInts(axes, 1, 4);
  Window window = {.strides = PickBool() ? Ints(axes, 1) : PickInts(axes, 1, 3)};
  if (PickBool()) {
    window.pads_begin = PickInts(axes, 0, 3);
    window.pads_end = PickInts(axes, 0, 3);
  }
  Ints image = {kernel[0] + PickOf<int64_t>({0, 5, axes == 1 ? 300 : 29})};
  if (axes == 2) image.push_back(kernel[1] + PickOf<int64_t>({0, 6, 20}));
  return Finish(p, Conv{window},
                {p.Activation(ImageShape(Pick(1, 3), in, image)),
                 Weights(p, ImageShape(out, in, kernel), in * ElementCount(kernel))});
}

Example PickWinogradConv(bool non_finite, int64_t kernel) {
  GraphPicker p(non_finite);
  const int64_t in = PickOf<int64_t>({16, 48, 64, 176});
  const int64_t depth = PickOf<int64_t>({in, in, in, 2, 4, 8, 16, in / 2});
  const int64_t out = depth < in ? in : PickOf<int64_t>({16, 48, 64, 80, 144});
  const int64_t dilation = PickOf<int64_t>({1, 1, 1, 2, 3});
  const Window window = {.dilations = {dilation, dilation},
                         .pads_begin = PickInts(2, 0, 3),
                         .pads_end = PickInts(2, 0, 3)};
  const int64_t reach = (dilation * (kernel - 1)) + 1;
  return Finish(p, Conv{.window = window, .groups = in / depth},
                {p.Activation({Pick(1, 3), in, reach + Pick(0, 20), reach + Pick(0, 20)}),
                 Weights(p, {out, depth, kernel, kernel}, depth * kernel * kernel)});
}

Example PickDepthwiseConv(bool non_finite) {
  GraphPicker p(non_finite);
  const int64_t channels = PickOf<int64_t>({16, 17, 40, 96});
  const Ints kernel = {Pick(1, 7), PickOf<int64_t>({3, 3, 5, 7})};
  const Window window = {.strides = {Pick(1, 3), Pick(1, 2)},
                         .pads_begin = PickInts(2, 0, 4),
                         .pads_end = PickInts(2, 0, 4)};
  const Ints image = {kernel[0] + PickOf<int64_t>({0, 4, 40}),
                      kernel[1] + PickOf<int64_t>({0, 4, 11, 45})};
  const Value weights = Weights(p, ImageShape(channels, 1, kernel), ElementCount(kernel));
  Assume(AllFinite(weights.producer().As<Constant>().value));
  return Finish(p, Conv{.window = window, .groups = channels},
                {p.Activation(ImageShape(Pick(1, 3), channels, image)), weights},
                /*may_sum=*/false);
}

Example PickCompactProduct(bool non_finite) {
  GraphPicker p(non_finite);
  const auto [in, out] =
      PickOf<std::pair<int64_t, int64_t>>({{256, 256}, {33, 2001}, {2101, 33}, {515, 130}});
  const Value x = p.Activation({PickOf<int64_t>({1, 1, 3, 4, 13, 200}), in});
  const bool is_linear = PickBool();
  const double limit = std::sqrt(3.0 / static_cast<double>(in));
  const Tensor drawn = RandomTensor({DType::kF32, is_linear ? Shape{out, in} : Shape{in, out}},
                                    {-limit, limit}, PickSeed());
  const Value weights = p.b().Literal(
      drawn.ConvertedTo(PickOf({DType::kBf16, DType::kF16})).ConvertedTo(DType::kF32));
  return is_linear ? Finish(p, Linear{}, {x, weights}) : Finish(p, MatMul{}, {x, weights});
}

Example PickProduct(bool non_finite, int64_t rows) {
  GraphPicker p(non_finite);
  const int64_t in = PickOf<int64_t>({1, 7, 64, 160, 601});
  const int64_t out = PickOf<int64_t>({1, 9, 48, 250});
  // The relu leaves zeros to skip.
  const Value x = p.b().Apply(UnaryKind::kRelu,
                              p.Activation(PickBool() ? Shape{rows, in} : Shape{1, rows, in}));
  if (PickBool()) return Finish(p, Linear{}, {x, Weights(p, {out, in}, in)});
  const MatMul op = {.transpose_b = PickBool()};
  return Finish(p, op, {x, Weights(p, op.transpose_b ? Shape{out, in} : Shape{in, out}, in)});
}

void OwnKernelTest::SetUp() {
  BackendTest::SetUp();
  if (!IsSkipped() && !__builtin_cpu_supports("avx2")) GTEST_SKIP() << "our kernels need AVX2";
}

PickedThreads::PickedThreads() : before_(ThreadCount()) {
  SetThreadCount(static_cast<int>(Pick(1, 4)));
  Note(fmt::format("{} threads", ThreadCount()));
}

PickedThreads::~PickedThreads() { SetThreadCount(before_); }

}  // namespace netparity::test
