// Conv and the pools, which share Caffe2's many spellings of a window.

#include <algorithm>
#include <array>

#include "formats/caffe2/operators.h"
#include "graph/error.h"
#include "graph/gradient_formulas.h"

namespace netparity::caffe2 {
namespace {

enum LegacyPad : std::uint8_t { kNotSet, kValid, kSame, kCaffePooling };

// The list `<name>s`, or `<name>` for every entry, or `<name>_<suffix>` for each. As in Caffe2, an
// incomplete set of suffixes is ignored. Empty if there is none.
Ints Spelled(const Arguments& args, const std::string& name, size_t count,
             std::string_view suffixes) {
  Ints values = args.IntList(name + "s");
  if (values.empty() && args.Has(name)) values.assign(count, args.Int(name, 0));
  if (values.empty()) {
    for (const char suffix : suffixes) {
      const std::optional<int64_t> value = args.Int(name + "_" + suffix);
      if (!value) return {};
      values.push_back(*value);
    }
  }
  Require(values.size() == count, "{}s {} must have {} entries", name, ToString(values), count);
  return values;
}

bool AllAre(const Ints& values, int64_t wanted) {
  return std::ranges::all_of(values, [&](int64_t value) { return value == wanted; });
}

struct Geometry {
  Ints kernel;
  Window window;
};

Geometry ReadGeometry(const Arguments& args, Value x) {
  Require(x.rank() >= 3, "the input must be [batch, channels, spatial...], got {}", x.type());
  const int64_t rank = x.rank() - 2;
  const Ints pads = Spelled(args, "pad", 2 * rank, "tlbr");
  const auto middle = pads.begin() + (std::ssize(pads) / 2);
  Geometry geometry{.kernel = SpatialExtents(x.shape()),
                    .window = {.strides = Spelled(args, "stride", rank, "hw"),
                               .dilations = Spelled(args, "dilation", rank, "hw"),
                               .pads_begin = {pads.begin(), middle},
                               .pads_end = {middle, pads.end()}}};
  geometry.window.FillDefaults(rank);
  const int64_t legacy = args.Int("legacy_pad", kNotSet);
  Require(kNotSet <= legacy && legacy <= kCaffePooling, "legacy_pad {} is unknown", legacy);
  Require(pads.empty() || (legacy != kValid && legacy != kSame),
          "pads cannot be given with legacy_pad {}", legacy);
  if (args.Flag("global_pooling")) {
    Require(AllAre(pads, 0) && AllAre(geometry.window.strides, 1),
            "global_pooling takes no padding and no stride");
  } else {
    geometry.kernel = Spelled(args, "kernel", rank, "hw");
    Require(!geometry.kernel.empty(), "the argument kernel is missing");
  }
  geometry.window.Check(geometry.kernel);
  return geometry;
}

// Works out the padding that legacy_pad implies. Where that is negative, it crops `x` instead.
Value ApplyLegacyPad(const Site& site, Value x, Geometry& geometry) {
  const int64_t legacy = site.args.Int("legacy_pad", kNotSet);
  if (legacy == kNotSet || legacy == kValid || site.args.Flag("global_pooling")) return x;
  Window& window = geometry.window;
  Require(AllAre(window.dilations, 1), "dilation cannot be given with legacy_pad {}", legacy);
  for (size_t axis = 0; axis < geometry.kernel.size(); ++axis) {
    const int64_t n = x.shape()[axis + 2];
    const int64_t k = geometry.kernel[axis];
    const int64_t s = window.strides[axis];
    int64_t head = window.pads_begin[axis];
    int64_t tail = 0;
    if (legacy == kSame) {
      const int64_t total = ((((n + s - 1) / s) - 1) * s) + k - n;
      head = total / 2;
      tail = total - head;
    } else {
      const int64_t room = n + (2 * head) - k;
      Require(room >= 0, "kernel {} is larger than the padded input {}", k, x.type());
      int64_t last = (room + s - 1) / s;
      if (head > 0 && last * s >= n + head) --last;
      tail = head + (s * (last - (room / s)));
    }
    const int64_t crop_head = std::max<int64_t>(-head, 0);
    const int64_t crop_tail = std::max<int64_t>(-tail, 0);
    x = site.b.Sliced(x, static_cast<int64_t>(axis) + 2, crop_head, n - crop_head - crop_tail);
    window.pads_begin[axis] = head + crop_head;
    window.pads_end[axis] = tail + crop_tail;
  }
  return x;
}

// With a sum, the last input is the addend.
Values LowerFusedConv(const Site& site, bool has_sum, bool has_relu) {
  const Value x = ImageInput(site);
  const Value weights = ImageInput(site, 1);
  Geometry geometry = ReadGeometry(site.args, x);
  Require(weights.rank() == x.rank() && SpatialExtents(weights.shape()) == geometry.kernel,
          "kernel {} does not match the weights {}", ToString(geometry.kernel),
          site.inputs[1].type());
  Values inputs = site.inputs;
  inputs[0] = ApplyLegacyPad(site, x, geometry);
  inputs[1] = weights;
  Conv conv{.window = geometry.window,
            .groups = site.args.Int("group", 1),
            .has_bias = inputs.size() > (has_sum ? 3 : 2)};
  if (has_sum) {
    conv.post_ops.steps.emplace_back(Binary{BinaryKind::kAdd});
    inputs.back() = ImageInput(site, inputs.size() - 1);
  }
  if (has_relu) conv.post_ops.steps.emplace_back(Unary{UnaryKind::kRelu});
  return {ImageOutput(site, site.b.Emit(conv, inputs))};
}

Values LowerConv(const Site& site) {
  // Other engines ignore the argument.
  const std::string activation =
      site.on_nnpack ? site.args.String("activation", "identity") : "identity";
  Require(activation == "identity" || activation == "Relu", "the activation {} is unknown",
          activation);
  return LowerFusedConv(site, /*has_sum=*/false, activation == "Relu");
}

Values LowerConvFusion(const Site& site) {
  const int64_t type = site.args.Int("fusion_type", 0);
  Require(1 <= type && type <= 3, "fusion_type must be 1 (relu), 2 (sum) or 3 (both), got {}",
          type);
  const bool has_sum = type > 1;
  Require(!has_sum || (site.inputs.size() > 2 && site.output_names[0] == site.input_names.back()),
          "must add in place, into its last input");
  return LowerFusedConv(site, has_sum, /*has_relu=*/type != 2);
}

// Legacy padding may crop the image, and what it cropped has no gradient.
Value Uncropped(Builder& b, Value gradient, Value cropped, Value image) {
  Pad pad = {Ints(image.rank()), Ints(image.rank())};
  for (Value x = cropped; x != image; x = x.producer().input(0)) {
    if (!x.producer().Is<Slice>()) FailUnsupported("legacy_pad crops a constant image");
    for (int64_t axis = 0; axis < image.rank(); ++axis)
      pad.before[axis] += x.producer().As<Slice>().starts[axis];
  }
  for (int64_t axis = 0; axis < image.rank(); ++axis)
    pad.after[axis] = image.shape()[axis] - cropped.shape()[axis] - pad.before[axis];
  return cropped == image ? gradient : b.Emit(pad, {gradient, b.ScalarLike(gradient, 0)});
}

Values LowerConvGradient(const Site& site) {
  const Value image = ImageInput(site);
  const Value weights = ImageInput(site, 1);
  const Value dy = ImageInput(site, 2);
  Geometry geometry = ReadGeometry(site.args, image);
  const Value x = ApplyLegacyPad(site, image, geometry);
  const Conv conv = {geometry.window, site.args.Int("group", 1)};
  const Value dw =
      site.b.Emit(ConvWeightGradient{conv.window, conv.groups, geometry.kernel}, {x, dy});
  RequireShape("the weights", weights.type(), dw.shape());
  Values results = {ImageOutput(site, dw)};
  if (!site.args.Flag("no_bias")) results.push_back(SumToVector(site.b, dy, 1));
  Require(site.output_names.size() - results.size() <= 1,
          "has {} outputs, or one more for the input", results.size());
  if (site.output_names.size() > results.size())
    results.push_back(ImageOutput(
        site,
        Uncropped(site.b, ConvInputGradient(site.b, conv, x.shape(), weights, dy), x, image)));
  return results;
}

// The gradient's inputs are (X, Y, dY).
template <PoolKind kKind>
Values LowerPool(const Site& site) {
  const Value image = ImageInput(site);
  Value x = image;
  Geometry geometry = ReadGeometry(site.args, x);
  const Window& window = geometry.window;
  Require(AllAre(window.dilations, 1), "a pool cannot be dilated");
  Require(std::ranges::equal(window.pads_begin, geometry.kernel, std::less()) &&
              std::ranges::equal(window.pads_end, geometry.kernel, std::less()),
          "the padding must be smaller than the kernel");
  x = ApplyLegacyPad(site, x, geometry);
  const Pool pool{
      .kind = kKind,
      .kernel = geometry.kernel,
      .window = window,
      .count_padding = kKind == PoolKind::kAverage && site.args.Flag("count_include_pad")};
  if (site.inputs.size() == 1) return {ImageOutput(site, site.b.Emit(pool, {x}))};
  const Value dx = site.b.Emit(PoolGradient{pool, /*all_ties=*/true}, {x, ImageInput(site, 2)});
  return {ImageOutput(site, Uncropped(site.b, dx, x, image))};
}

}  // namespace

std::span<const Operator> SpatialOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Conv", {2, 3}, {1, 1}, false, LowerConv},
      {"ConvFusion", {2, 4}, {1, 1}, true, LowerConvFusion},
      {"ConvGradient", {3, 3}, {1, 3}, false, LowerConvGradient},
      {"MaxPoolGradient", {3, 3}, {1, 1}, false, LowerPool<PoolKind::kMax>},
      {"AveragePoolGradient", {3, 3}, {1, 1}, false, LowerPool<PoolKind::kAverage>},
      {"MaxPool", {1, 1}, {1, 1}, false, LowerPool<PoolKind::kMax>},
      {"AveragePool", {1, 1}, {1, 1}, false, LowerPool<PoolKind::kAverage>},
  });
  return kOperators;
}

}  // namespace netparity::caffe2
