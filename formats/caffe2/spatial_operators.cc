// Conv and the pools, which share Caffe2's many spellings of a window.

#include <algorithm>
#include <array>

#include "formats/caffe2/operators.h"
#include "graph/error.h"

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

Values LowerConv(const Site& site) {
  const Value x = ImageInput(site);
  const Value weights = ImageInput(site, 1);
  Geometry geometry = ReadGeometry(site.args, x);
  Require(weights.rank() == x.rank() && SpatialExtents(weights.shape()) == geometry.kernel,
          "kernel {} does not match the weights {}", ToString(geometry.kernel),
          site.inputs[1].type());
  Values inputs = site.inputs;
  inputs[0] = ApplyLegacyPad(site, x, geometry);
  inputs[1] = weights;
  const Conv conv{.window = geometry.window,
                  .groups = site.args.Int("group", 1),
                  .has_bias = inputs.size() == 3};
  return {ImageOutput(site, site.b.Emit(conv, inputs))};
}

template <PoolKind kKind>
Values LowerPool(const Site& site) {
  Value x = ImageInput(site);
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
  return {ImageOutput(site, site.b.Emit(pool, {x}))};
}

}  // namespace

std::span<const Operator> SpatialOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Conv", {2, 3}, {1, 1}, false, LowerConv},
      {"MaxPool", {1, 1}, {1, 1}, false, LowerPool<PoolKind::kMax>},
      {"AveragePool", {1, 1}, {1, 1}, false, LowerPool<PoolKind::kAverage>},
  });
  return kOperators;
}

}  // namespace netparity::caffe2
