// Windows and Fourier transforms. A transform is a product with a constant matrix, so its work and
// memory grow with the square of its length.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

Values InOutputType(const Site& site, Value table) {
  const DType dtype = TypeAttribute(site, "output_datatype", DType::kF32);
  return {site.Typed(CastTo(site, table, DType::kF64, dtype), dtype)};
}

Values CosineWindow(const Site& site, std::array<double, 3> terms) {
  const int64_t size = site.KnownInt(0);
  const auto period = static_cast<double>(site.attributes.Flag("periodic", true) ? size : size - 1);
  return InOutputType(site, Table(site.b, {DType::kF64, {size}}, [&](int64_t i) {
                        const double angle = kTurn * static_cast<double>(i) / period;
                        return terms[0] - (terms[1] * std::cos(angle)) +
                               (terms[2] * std::cos(2 * angle));
                      }));
}

Values LowerHannWindow(const Site& site) { return CosineWindow(site, {0.5, 0.5, 0}); }
Values LowerHammingWindow(const Site& site) {
  return CosineWindow(site, {25.0 / 46, 21.0 / 46, 0});
}
Values LowerBlackmanWindow(const Site& site) { return CosineWindow(site, {0.42, 0.5, 0.08}); }

Values LowerMelWeightMatrix(const Site& site) {
  const int64_t bands = site.KnownInt(0);
  const int64_t length = site.KnownInt(1);
  const auto rate = static_cast<double>(site.KnownInt(2));
  Require(length > 0 && rate > 0, "the length and the sample rate must be positive");
  const auto mel = [&](size_t index) {
    return 2595 * std::log10(1 + (OnlyValue(site.known(site.input(index))) / 700));
  };
  const double low = mel(3);
  const double step = (mel(4) - low) / (static_cast<double>(bands) + 2);
  const auto bin = [&](int64_t edge) {
    const double hertz =
        700 * (std::pow(10, (low + (static_cast<double>(edge) * step)) / 2595) - 1);
    return std::floor((static_cast<double>(length) + 1) * hertz / rate);
  };
  return InOutputType(
      site, Table(site.b, {DType::kF64, {(length / 2) + 1, bands}}, [&](int64_t i) {
        const auto [row, band] = std::div(i, bands);
        const auto at = static_cast<double>(row);
        const double peak = bin(band + 1);
        const double foot = bin(at < peak ? band : band + 2);
        return at == peak ? 1 : std::max(0.0, 1 - (std::abs(at - peak) / std::abs(foot - peak)));
      }));
}

struct Transform {
  int64_t length;
  bool is_inverse = false;
  bool is_onesided = false;

  bool gives_reals() const { return is_inverse && is_onesided; }
  int64_t half() const { return (length / 2) + 1; }

  // The factor of one part, real or imaginary, of an input in one part of an output.
  double Factor(int64_t from, bool from_imaginary, int64_t to, bool to_imaginary) const {
    const int64_t step = from * to % length;
    const bool is_cosine = from_imaginary == to_imaginary;
    // Rounding the angle must not leave a sign where there is exactly nothing.
    if (4 * step % length == 0 && (4 * step / length % 2 == 1) == is_cosine) return 0;
    const double angle =
        (is_inverse ? kTurn : -kTurn) * static_cast<double>(step) / static_cast<double>(length);
    const double sine = to_imaginary ? std::sin(angle) : -std::sin(angle);
    // A one-sided input stands for its mirror image too.
    const double copies = gives_reals() && from > 0 && 2 * from < length ? 2 : 1;
    return (is_cosine ? std::cos(angle) : sine) *
           (is_inverse ? copies / static_cast<double>(length) : 1);
  }
};

// x is [..., points, 1 or 2]. It is cut or padded to the transform's length.
Value Transformed(Builder& b, Value x, const Transform& transform) {
  const int64_t parts = x.shape().back();
  Require(parts == 1 || parts == 2, "the last dimension must be 1 or 2, got {}", x.type());
  Require(0 < transform.length && transform.length < (1 << 30), "cannot transform {} points",
          transform.length);
  const int64_t axis = x.rank() - 2;
  const int64_t points =
      std::min(x.shape()[axis], transform.gives_reals() ? transform.half() : transform.length);
  Shape shape = x.shape();
  shape[axis] =
      transform.is_onesided && !transform.is_inverse ? transform.half() : transform.length;
  shape.back() = transform.gives_reals() ? 1 : 2;
  const int64_t width = shape[axis] * shape.back();
  const Value matrix = Table(b, {x.dtype(), {points * parts, width}}, [&](int64_t i) {
    const auto [row, column] = std::div(i, width);
    return transform.Factor(row / parts, row % parts == 1, column / shape.back(),
                            column % shape.back() == 1);
  });
  return b.Reshaped(
      b.Emit(MatMul{}, {FlattenToMatrix(b, b.Sliced(x, axis, 0, points), axis), matrix}), shape);
}

Values LowerDft(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const int64_t given_axis = site.optional_input(2) ? site.KnownInt(2) : -2;
  const int64_t axis = site.opset < 20 ? site.Axis(1, x.rank()) : ResolveAxis(given_axis, x.rank());
  Require(axis < x.rank() - 1, "the last axis holds the real and imaginary parts");
  Transform transform = {x.shape()[axis], site.attributes.Flag("inverse"),
                         site.attributes.Flag("onesided")};
  if (transform.gives_reals()) transform.length = 2 * (transform.length - 1);
  if (site.optional_input(1)) transform.length = site.KnownInt(1);
  return {WithAxisMoved(b, Transformed(b, WithAxisMoved(b, x, axis, -2), transform), -2, axis)};
}

Values LowerStft(const Site& site) {
  Builder& b = site.b;
  // Runtimes take a real signal without its last axis too.
  const Value x = site.input().rank() == 2 ? WithAxis(b, site.input(), 2) : site.input();
  Require(x.rank() == 3, "takes [batch, samples, 1 or 2], got {}", x.type());
  const std::optional<Value> window = site.optional_input(2);
  const int64_t hop = site.KnownInt(1);
  int64_t length = window ? window->type().element_count() : x.shape()[1];
  if (site.optional_input(3)) length = site.KnownInt(3);
  Require(hop > 0 && 0 < length && length <= x.shape()[1],
          "cannot take frames of {} from {}, {} apart", length, x.type(), hop);
  const Value starts = Times(b, Positions(b, ((x.shape()[1] - length) / hop) + 1, 0, 2),
                             static_cast<double>(std::min(hop, x.shape()[1])));
  Value frames = b.Emit(Gather{1}, {x, b.Add(starts, Positions(b, length))});
  if (window) frames = b.Mul(frames, b.Reshaped(*window, {length, 1}));
  return {Transformed(b, frames,
                      {.length = length, .is_onesided = site.attributes.Flag("onesided", true)})};
}

}  // namespace

std::span<const Operator> SignalOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"BlackmanWindow", 1, LowerBlackmanWindow},
      {"DFT", 3, LowerDft},
      {"HammingWindow", 1, LowerHammingWindow},
      {"HannWindow", 1, LowerHannWindow},
      {"MelWeightMatrix", 5, LowerMelWeightMatrix},
      {"STFT", 4, LowerStft},
  });
  return kOperators;
}

}  // namespace netparity::onnx
