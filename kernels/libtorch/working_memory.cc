#include "kernels/libtorch/working_memory.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <variant>

namespace netparity {

namespace {

// In doubles, since these may overflow.
double Product(std::span<const int64_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), 1.0, [](double product, int64_t extent) {
    return product * static_cast<double>(extent);
  });
}

double Pixels(const TensorType& image) { return Product(std::span(image.shape).subspan(2)); }

double Padded(const TensorType& x, const Window& window) {
  Shape shape = x.shape;
  for (size_t axis = 2; axis < shape.size(); ++axis)
    shape[axis] += window.pads_begin[axis - 2] + window.pads_end[axis - 2];
  return Product(shape);
}

double Unfolded(double for_each_sample, double samples) {
  return std::max(for_each_sample, std::min(for_each_sample * samples, kMostUnfoldedElements));
}

double Transposed(const ConvTranspose& op, const TensorType& x, const TensorType& weights,
                  const TensorType& y) {
  const double columns = static_cast<double>(y.shape[1]) * Pixels(weights) * Pixels(x);
  return Padded(y, op.window) + Unfolded(columns, static_cast<double>(x.shape[0]));
}

double Temporaries(const Op& op, TypeSpan in, const TensorType& y) {
  if (const auto* conv = std::get_if<Conv>(&op)) {
    const double depth = static_cast<double>(in[0].shape[1]) * Pixels(in[1]);
    return Padded(in[0], conv->window) +
           Unfolded(depth * Pixels(y), static_cast<double>(y.shape[0]));
  }
  if (const auto* conv = std::get_if<ConvTranspose>(&op)) return Transposed(*conv, in[0], in[1], y);
  if (const auto* pool = std::get_if<Pool>(&op)) {
    const double windows = pool->kind == PoolKind::kMax ? 0 : Product(pool->kernel) * Pixels(y);
    return Padded(in[0], pool->window) + windows;
  }
  if (const auto* gradient = std::get_if<PoolGradient>(&op))
    return 2 * Padded(y, gradient->pool.window);
  if (const auto* gradient = std::get_if<ConvWeightGradient>(&op))
    return Padded(in[0], gradient->window) +
           (static_cast<double>(in[0].shape[1]) * Pixels(y) * Pixels(in[1]));
  if (const auto* norm = std::get_if<Lrn>(&op))
    return static_cast<double>(y.shape[0]) * Pixels(y) *
           (static_cast<double>(y.shape[1]) + static_cast<double>(norm->size));
  if (std::holds_alternative<Attention>(op))
    return 2 * Product(std::span(y.shape).first(y.rank() - 1)) *
           static_cast<double>(in[1].shape.back());
  return 0;
}

}  // namespace

double WorkingElements(const Op& op, TypeSpan operands, TypeSpan results) {
  double elements = 0;
  for (const TensorType& result : results) elements += Product(result.shape);
  return elements == 0 ? 0 : elements + Temporaries(op, operands, results[0]);
}

}  // namespace netparity
