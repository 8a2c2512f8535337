#include "graph/ops/spatial.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity {
namespace {

void RequireImage(const TensorType& x) {
  Require(3 <= x.rank() && x.rank() <= 5,
          "the input must be [batch, channels] and 1 to 3 spatial dimensions, got {}", x);
}

void RequirePerAxis(std::string_view name, const Ints& values, size_t count, int64_t least) {
  // Keeps the arithmetic on these values far from overflow.
  constexpr int64_t kLargest = int64_t{1} << 30;
  if (values.size() != count) Fail("{} {} must have {} entries", name, ToString(values), count);
  if (std::ranges::all_of(values, [&](int64_t v) { return least <= v && v <= kLargest; })) return;
  Fail("{} {} must lie between {} and {}", name, ToString(values), least, kLargest);
}

// Gives the number of operands before those of the post-ops.
size_t RequireConvOperands(TypeSpan operands, bool has_bias, const PostOps& post_ops) {
  const size_t own = has_bias ? 3 : 2;
  RequireOperandCount(operands, own + post_ops.operand_count());
  RequireFloats(operands);
  RequireImage(operands[0]);
  Require(operands[1].rank() == operands[0].rank(), "input {} and weights {} differ in rank",
          operands[0], operands[1]);
  Require(operands[1].element_count() > 0, "the weights {} are empty", operands[1]);
  return own;
}

Shape SlidingShape(const TensorType& x, int64_t channels, const Ints& kernel,
                   const Window& window) {
  Require(std::ssize(kernel) == x.rank() - 2, "kernel {} does not suit input {}", ToString(kernel),
          x);
  window.Check(kernel);
  Shape shape = {x.shape[0], channels};
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const int64_t padded = x.shape[axis + 2] + window.pads_begin[axis] + window.pads_end[axis];
    const int64_t room = padded - window.Reach(axis, kernel[axis]);
    Require(room >= 0, "kernel {} is larger than the padded input {}", ToString(kernel), x);
    shape.push_back((room / window.strides[axis]) + 1);
  }
  return shape;
}

void RequireRealElementInEveryWindow(const Pool& pool, const Shape& in, const Shape& out) {
  for (size_t axis = 0; axis < pool.kernel.size(); ++axis) {
    const int64_t dilation = pool.window.dilations[axis];
    const auto start = [&](int64_t index) { return pool.window.Position(axis, index, 0); };
    const auto require_hit = [&](int64_t first) {
      const int64_t tap = first >= 0 ? 0 : (dilation - 1 - first) / dilation;
      if (tap >= pool.kernel[axis] || first + (tap * dilation) >= in[axis + 2])
        Fail("a window lies wholly outside input {}", ToString(in));
    };
    // A window that starts in the padding can step over the input only if the dilation is wider
    // than that. Where it then lands repeats, within as many windows as there are places to land.
    const int64_t suspects =
        std::min(out[axis + 2], dilation > in[axis + 2] ? in[axis + 2] + 1 : 1);
    for (int64_t i = 0; i < suspects && start(i) < 0; ++i) require_hit(start(i));
    require_hit(start(out[axis + 2] - 1));
  }
}

}  // namespace

void Window::Fields(FieldVisitor& visit) {
  visit("strides", strides);
  visit("dilations", dilations);
  visit("pads_begin", pads_begin);
  visit("pads_end", pads_end);
}

void Window::FillDefaults(int64_t spatial_rank) {
  if (strides.empty()) strides.assign(spatial_rank, 1);
  if (dilations.empty()) dilations.assign(spatial_rank, 1);
  if (pads_begin.empty()) pads_begin.assign(spatial_rank, 0);
  if (pads_end.empty()) pads_end.assign(spatial_rank, 0);
}

void Window::Check(const Ints& kernel) const {
  RequirePerAxis("kernel", kernel, kernel.size(), 1);
  RequirePerAxis("strides", strides, kernel.size(), 1);
  RequirePerAxis("dilations", dilations, kernel.size(), 1);
  RequirePerAxis("pads", pads_begin, kernel.size(), 0);
  RequirePerAxis("pads", pads_end, kernel.size(), 0);
}

void Conv::Fields(FieldVisitor& visit) {
  window.Fields(visit);
  visit("groups", groups);
  visit("has_bias", has_bias);
  visit("post_ops", post_ops);
}

Types Conv::Infer(TypeSpan operands) const {
  const size_t own = RequireConvOperands(operands, has_bias, post_ops);
  const TensorType& x = operands[0];
  const TensorType& weights = operands[1];
  const int64_t channels = weights.shape[0];
  Require(groups >= 1 && channels % groups == 0, "weights {} do not split into {} groups", weights,
          groups);
  Require(x.shape[1] % groups == 0 && x.shape[1] / groups == weights.shape[1],
          "input {} has {} channels, but weights {} take {} in each of {} group(s)", x, x.shape[1],
          weights, weights.shape[1], groups);
  if (has_bias) RequireShape("the bias", operands[2], {channels});
  const TensorType result{x.dtype,
                          SlidingShape(x, channels, SpatialExtents(weights.shape), window)};
  post_ops.Check(result, operands.subspan(own));
  return {result};
}

void ConvTranspose::Fields(FieldVisitor& visit) {
  window.Fields(visit);
  visit("extension", extension);
  visit("groups", groups);
  visit("has_bias", has_bias);
  visit("post_ops", post_ops);
}

Types ConvTranspose::Infer(TypeSpan operands) const {
  const size_t own = RequireConvOperands(operands, has_bias, post_ops);
  const TensorType& x = operands[0];
  const TensorType& weights = operands[1];
  Require(
      x.shape[1] == weights.shape[0] && x.shape[1] > 0 && groups >= 1 && x.shape[1] % groups == 0,
      "input {} does not suit weights {} in {} group(s)", x, weights, groups);
  const Ints kernel = SpatialExtents(weights.shape);
  window.Check(kernel);
  RequirePerAxis("extension", extension, kernel.size(), 0);
  TensorType result{x.dtype, {x.shape[0], weights.shape[1] * groups}};
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const int64_t end = window.Position(axis, x.shape[axis + 2] - 1, kernel[axis] - 1) + 1;
    result.shape.push_back(end - window.pads_end[axis] + extension[axis]);
    Require(x.shape[axis + 2] > 0 && result.shape.back() > 0, "the pads leave nothing of input {}",
            x);
  }
  if (has_bias) RequireShape("the bias", operands[2], {result.shape[1]});
  post_ops.Check(result, operands.subspan(own));
  return {result};
}

void Pool::Fields(FieldVisitor& visit) {
  visit("kind", kind);
  visit("kernel", kernel);
  window.Fields(visit);
  visit("count_padding", count_padding);
}

Types Pool::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  RequireFloats(operands);
  const TensorType& x = operands[0];
  RequireImage(x);
  const Shape shape = SlidingShape(x, x.shape[1], kernel, window);
  RequireRealElementInEveryWindow(*this, x.shape, shape);
  return {{x.dtype, shape}};
}

}  // namespace netparity
