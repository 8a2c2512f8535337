// Resize is separable: along each axis, every output is a weighted sum of a few inputs. With static
// shapes those positions and weights are constants, so it becomes gathers, products and sums.

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"
#include "graph/support/limits.h"

namespace netparity::onnx {
namespace {

struct Method {
  std::string mode;
  std::string coordinates = "asymmetric";
  // Empty at opset 10, which rounds down when it enlarges and up when it shrinks.
  std::string rounding;
  double cubic_a = -0.75;
  bool exclude_outside = false;
  bool antialias = false;
  float extrapolation = 0;

  bool crops() const { return coordinates == "tf_crop_and_resize"; }
};

struct Axis {
  int64_t index;
  int64_t in;
  int64_t out = 0;
  double scale = 1;
  // Whether the file gave the scale, as a float32, and not the size.
  bool has_rounded_scale = false;
  // in * scale, which need not be whole.
  double width = 0;
  double roi_start = 0;
  double roi_end = 1;
};

Method ReadMethod(const Site& site) {
  Attributes& attributes = site.attributes;
  Method method = {.mode = attributes.Choice("mode", {"nearest", "linear", "cubic"})};
  if (site.opset < 11 || site.type == "Upsample") return method;
  method.coordinates = attributes.Choice(
      "coordinate_transformation_mode",
      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
       "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  method.rounding = attributes.Choice("nearest_mode",
                                      {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  method.cubic_a = attributes.Float("cubic_coeff_a", -0.75F);
  method.exclude_outside = attributes.Flag("exclude_outside");
  method.antialias = attributes.Flag("antialias");
  method.extrapolation = attributes.Float("extrapolation_value", 0);
  return method;
}

// Exporters give an empty tensor for an input that they leave out.
std::optional<Tensor> GivenValues(const Site& site, size_t index, size_t count) {
  const std::optional<Value> input = site.optional_input(index);
  if (!input || input->type().element_count() == 0) return std::nullopt;
  RequireShape(fmt::format("input {}", index), input->type(), {static_cast<int64_t>(count)});
  return site.known(*input);
}

void SetScale(Axis& axis, double scale) {
  axis.scale = scale;
  axis.width = scale * static_cast<double>(axis.in);
  Require(scale > 0 && axis.width < 0x1p31, "cannot scale {} elements by {}", axis.in, scale);
}

void ApplySizes(const Site& site, const Ints& sizes, std::vector<Axis>& axes) {
  const std::string policy =
      site.attributes.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  for (size_t i = 0; i < axes.size(); ++i) {
    const bool stays = sizes[i] == axes[i].in;
    SetScale(axes[i], stays ? 1 : static_cast<double>(sizes[i]) / static_cast<double>(axes[i].in));
    axes[i].out = sizes[i];
    axes[i].width = static_cast<double>(sizes[i]);
  }
  if (policy == "stretch") return;
  const auto [least, most] = std::ranges::minmax(axes, {}, &Axis::scale);
  for (Axis& axis : axes) {
    SetScale(axis, policy == "not_larger" ? least.scale : most.scale);
    axis.out = std::lround(axis.width);
  }
}

std::vector<Axis> ReadAxes(const Site& site, const Method& method) {
  const Value x = site.input();
  std::vector<Axis> axes;
  for (const int64_t index :
       ResolveAxes(site.attributes.IntList("axes").value_or(Iota(x.rank())), x.rank())) {
    axes.push_back({index, x.shape()[index]});
  }
  const std::optional<Tensor> scales =
      GivenValues(site, site.opset < 11 || site.type == "Upsample" ? 1 : 2, axes.size());
  const std::optional<Tensor> sizes = GivenValues(site, 3, axes.size());
  Require(scales.has_value() != sizes.has_value(), "takes either scales or sizes");
  if (sizes) ApplySizes(site, sizes->ToInts(), axes);
  site.attributes.HaveNoEffect({"keep_aspect_ratio_policy"});  // Without sizes.
  for (size_t i = 0; scales && i < axes.size(); ++i) {
    SetScale(axes[i], scales->At(i));
    axes[i].has_rounded_scale = true;
    // Rounded to float32 first, so that 10 times 0.7 is 7.
    axes[i].out = static_cast<int64_t>(static_cast<float>(axes[i].width));
  }
  if (!method.crops()) return axes;
  if (scales)
    FailUnsupported(
        "tf_crop_and_resize with scales is not supported: runtimes disagree on its size");
  const std::optional<Tensor> roi = GivenValues(site, 1, 2 * axes.size());
  for (size_t i = 0; roi && i < axes.size(); ++i) {
    axes[i].roi_start = roi->At(i);
    axes[i].roi_end = roi->At(axes.size() + i);
  }
  Require(!roi || AllFinite(*roi), "the roi is not finite");
  return axes;
}

// Runtimes divide by a given scale in float32, where 1 over its third is 3. In float64 it is just
// less, and the nearest pixel would be another.
double Unscaled(const Method& method, const Axis& axis, double position) {
  if (method.mode != "nearest" || !axis.has_rounded_scale) return position / axis.scale;
  return static_cast<float>(position / axis.scale);
}

// Where in the input an output element lies.
double SourceOf(const Method& method, const Axis& axis, int64_t position) {
  const auto x = static_cast<double>(position);
  const auto last = static_cast<double>(axis.in - 1);
  const std::string& mode = method.coordinates;
  if (mode == "asymmetric") return Unscaled(method, axis, x);
  if (mode == "tf_half_pixel_for_nn") return Unscaled(method, axis, x + 0.5);
  if (mode == "align_corners") return axis.out == 1 ? 0 : x * last / (axis.width - 1);
  if (method.crops()) {
    const double share = axis.out == 1 ? 0.5 : x / (axis.width - 1);
    return (axis.roi_start + (share * (axis.roi_end - axis.roi_start))) * last;
  }
  if (mode == "pytorch_half_pixel" && axis.out == 1) return 0;
  const double centring =
      mode == "half_pixel_symmetric" ? (axis.width - static_cast<double>(axis.out)) / 2 : 0;
  return Unscaled(method, axis, x + 0.5 + centring) - 0.5;
}

double Nearest(const Method& method, const Axis& axis, double source) {
  // A scale such as 1/3 is not exact, and must not tip a source that is meant to be a tie.
  const double tie = std::round(2 * source) / 2;
  if (std::abs(source - tie) < 1e-9) source = tie;
  if (method.rounding == "round_prefer_floor") return std::ceil(source - 0.5);
  if (method.rounding == "round_prefer_ceil") return std::floor(source + 0.5);
  const bool up = method.rounding.empty() ? axis.scale < 1 : method.rounding == "ceil";
  return up ? std::ceil(source) : std::floor(source);
}

double Filter(const Method& method, double distance) {
  const double d = std::abs(distance);
  const double a = method.cubic_a;
  if (method.mode == "linear") return std::max(0.0, 1 - d);
  if (d <= 1) return ((((a + 2) * d) - (a + 3)) * d * d) + 1;
  return d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

int64_t Clamped(double position, const Axis& axis) {
  return static_cast<int64_t>(std::clamp(position, 0.0, static_cast<double>(axis.in - 1)));
}

Value Interpolate(Builder& b, Value x, const Method& method, const Axis& axis,
                  const std::vector<double>& sources) {
  // Antialiasing widens the filter by as much as the image shrinks.
  const double stretch = method.antialias ? std::max(1.0, 1 / axis.scale) : 1;
  const double reach = std::ceil(stretch * (method.mode == "linear" ? 1 : 2));
  constexpr double kMostTaps = 4096;
  if (2 * reach > kMostTaps)
    FailUnsupported("antialiasing over more than {} elements is not supported", kMostTaps);
  RequireRoom(2 * reach * static_cast<double>(axis.out) * 32, "its filter");
  const auto taps = static_cast<size_t>(2 * reach);
  std::vector<Ints> positions(taps);
  std::vector<std::vector<double>> weights(taps);
  for (const double source : sources) {
    double total = 0;
    for (size_t tap = 0; tap < taps; ++tap) {
      const double position = std::floor(source) - reach + 1 + static_cast<double>(tap);
      positions[tap].push_back(Clamped(position, axis));
      const bool excluded =
          method.exclude_outside && static_cast<double>(positions[tap].back()) != position;
      total +=
          weights[tap].emplace_back(excluded ? 0 : Filter(method, (position - source) / stretch));
    }
    for (size_t tap = 0; tap < taps; ++tap) weights[tap].back() /= total;
  }
  std::optional<Value> sum;
  for (size_t tap = 0; tap < taps; ++tap) {
    const Value weight = b.Literal(Tensor::Of({axis.out}, weights[tap]).ConvertedTo(x.dtype()));
    const Value term =
        b.Mul(Take(b, x, axis.index, positions[tap]), b.AlongAxis(weight, axis.index, x.rank()));
    sum = sum ? b.Add(*sum, term) : term;
  }
  return sum.value();
}

Value ResizeAxis(Builder& b, Value x, const Method& method, const Axis& axis) {
  if (axis.scale == 1 && axis.roi_start == 0 && axis.roi_end == 1) return x;
  if (axis.out == 0) return b.Sliced(x, axis.index, 0, 0);
  RequireRoom(static_cast<double>(axis.out) * 48, "its positions");
  std::vector<double> sources;
  std::vector<bool> inside;
  Ints nearest;
  for (const int64_t position : Iota(axis.out)) {
    const double source = sources.emplace_back(SourceOf(method, axis, position));
    inside.push_back(0 <= source && source <= static_cast<double>(axis.in - 1));
    nearest.push_back(Clamped(Nearest(method, axis, source), axis));
  }
  const Value y = method.mode == "nearest" ? Take(b, x, axis.index, nearest)
                                           : Interpolate(b, x, method, axis, sources);
  if (!method.crops()) return y;
  const Value mask = b.AlongAxis(b.Literal(Tensor::Of({axis.out}, inside)), axis.index, x.rank());
  return b.Emit(Select{}, {mask, y, b.ScalarLike(y, method.extrapolation)});
}

Values LowerResize(const Site& site) {
  const Method method = ReadMethod(site);
  Value x = site.input();
  if (method.mode != "nearest" && !IsFloat(x.dtype()))
    FailUnsupported("only nearest is supported for {}", x.dtype());
  for (const Axis& axis : ReadAxes(site, method)) {
    if (method.coordinates == "align_corners" &&
        std::abs(axis.width - static_cast<double>(axis.out)) > 1e-3) {
      site.note(
          "align_corners with a scale that gives no whole size follows ONNX's conformance tests; "
          "runtimes may differ");
    }
    x = ResizeAxis(site.b, x, method, axis);
  }
  return {x};
}

Values LowerUpsample(const Site& given) {
  Site site = given;
  if (const std::optional<std::vector<float>> scales = site.attributes.FloatList("scales"))
    site.data.push_back(Datum::Of(site.b.Literal(Tensor::Of({std::ssize(*scales)}, *scales))));
  return LowerResize(site);
}

}  // namespace

std::span<const Operator> ResizeOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Resize", 4, LowerResize},
      {"Upsample", 2, LowerUpsample},
  });
  return kOperators;
}

}  // namespace netparity::onnx
