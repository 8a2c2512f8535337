// Operators that pick some of a tensor's elements, or surround them.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

template <typename AnyGather>
Values LowerGather(const Site& site) {
  return {site.b.Emit(AnyGather{site.Axis(0, site.input().rank())}, site.all_inputs())};
}

Values LowerGatherNd(const Site& site) {
  return {site.b.Emit(GatherNd{site.attributes.Int("batch_dims", 0)}, site.all_inputs())};
}

// As Python slices, with the ends clamped.
void SliceAxis(Slice& slice, int64_t axis, int64_t start, int64_t end, int64_t step) {
  Require(step != 0, "a step cannot be 0");
  const int64_t extent = slice.shape[axis];
  if (extent == 0) return;
  step = std::clamp(step, -extent, extent);
  const auto clamped = [&](int64_t index, int64_t least) {
    return std::clamp(index < 0 ? index + extent : index, least, step > 0 ? extent : extent - 1);
  };
  start = clamped(start, 0);
  const int64_t distance = step > 0 ? clamped(end, 0) - start : start - clamped(end, -1);
  slice.shape[axis] = distance > 0 ? ((distance - 1) / std::abs(step)) + 1 : 0;
  slice.starts[axis] = distance > 0 ? start : 0;
  slice.steps[axis] = step;
}

Values LowerSlice(const Site& site) {
  const Value x = site.input();
  const Ints starts = site.RequiredMovedInts("starts", 1, 10);
  const Ints ends = site.RequiredMovedInts("ends", 2, 10);
  const Ints axes =
      ResolveAxes(site.MovedInts("axes", 3, 10).value_or(Iota(std::ssize(starts))), x.rank());
  const Ints steps = site.MovedInts("steps", 4, 10).value_or(Ints(starts.size(), 1));
  Require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts, ends, axes and steps must be equally long");
  Slice slice = WholeSlice(x.shape());
  for (size_t i = 0; i < axes.size(); ++i) SliceAxis(slice, axes[i], starts[i], ends[i], steps[i]);
  return {slice == WholeSlice(x.shape()) ? x : site.b.Emit(slice, {x})};
}

Ints EqualParts(const Site& site, int64_t extent) {
  const auto count = static_cast<int64_t>(site.output_count);
  const bool may_be_uneven = site.opset >= 18;
  Require(!may_be_uneven || site.attributes.Int("num_outputs", count) == count,
          "num_outputs is not the number of outputs");
  Require(may_be_uneven || extent % count == 0, "{} does not split into {} equal parts", extent,
          count);
  Ints sizes(count, (extent + count - 1) / count);
  sizes.back() = extent - (sizes[0] * (count - 1));
  return sizes;
}

Values LowerSplit(const Site& site) {
  const Value x = site.input();
  const int64_t axis = site.Axis(0, x.rank());
  const int64_t extent = x.shape()[axis];
  const std::optional<Ints> given = site.MovedInts("split", 1, 13);
  const Ints sizes = given ? *given : EqualParts(site, extent);
  Require(
      sizes.size() == site.output_count &&
          std::ranges::all_of(sizes, [&](int64_t size) { return 0 <= size && size <= extent; }) &&
          std::reduce(sizes.begin(), sizes.end()) == extent,
      "cannot split {} into {} outputs of sizes {}", extent, site.output_count, ToString(sizes));
  Values parts;
  int64_t start = 0;
  for (const int64_t size : sizes)
    parts.push_back(site.b.Sliced(x, axis, std::exchange(start, start + size), size));
  return parts;
}

// For each position of the padded axis, the element that it repeats.
Ints PaddedPositions(const std::string& mode, int64_t extent, int64_t before, int64_t after) {
  Require(extent > 0 || (before == 0 && after == 0), "an empty axis has nothing to pad with");
  Ints positions = Iota(extent + ElementCount({&before, 1}) + ElementCount({&after, 1}));
  const int64_t period = std::max<int64_t>(mode == "reflect" ? 2 * (extent - 1) : extent, 1);
  for (int64_t& position : positions) {
    const int64_t phase = (((position - before) % period) + period) % period;
    if (mode == "edge") {
      position = std::clamp<int64_t>(position - before, 0, extent - 1);
    } else {
      position = phase < extent ? phase : period - phase;
    }
  }
  return positions;
}

Values LowerPad(const Site& site) {
  Builder& b = site.b;
  Value x = site.input();
  const std::string mode = site.attributes.Choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Ints pads = site.RequiredMovedInts(site.opset < 2 ? "paddings" : "pads", 1, 11);
  const Ints axes = ResolveAxes(site.MovedInts("axes", 3, 11).value_or(Iota(x.rank())), x.rank());
  Require(pads.size() == 2 * axes.size(), "pads {} need two entries for each of {} axes",
          ToString(pads), axes.size());
  const float old_value = site.opset < 11 ? site.attributes.Float("value", 0) : 0;

  Pad pad = {Ints(x.rank(), 0), Ints(x.rank(), 0)};
  Shape shape = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = axes[i];
    const int64_t extent = shape[axis];
    const int64_t before = pads[i];
    const int64_t after = pads[axes.size() + i];
    constexpr int64_t kFarthest = int64_t{1} << 61;
    Require(std::min(before, after) > -kFarthest && std::max(before, after) < kFarthest &&
                extent + before + after >= 0,
            "pads {} do not suit {}", ToString(pads), site.input().type());
    shape[axis] = extent + before + after;
    // A negative pad crops, and may go on into the padding of the other side.
    const int64_t kept = extent + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0);
    x = b.Sliced(x, axis, kept > 0 ? std::max<int64_t>(-before, 0) : 0, std::max<int64_t>(kept, 0));
    pad.before[axis] = std::max<int64_t>(before, 0);
    pad.after[axis] = std::max<int64_t>(after, 0);
    if (mode != "constant")
      x = Take(b, x, axis,
               PaddedPositions(mode, x.shape()[axis], pad.before[axis], pad.after[axis]));
  }
  if (mode != "constant" || pad == Pad{Ints(x.rank(), 0), Ints(x.rank(), 0)}) return {x};
  const std::optional<Value> given = site.optional_input(2);
  const Value value = given ? b.Reshaped(*given, {}) : b.ScalarLike(x, old_value);
  Require(value.dtype() == x.dtype(), "cannot pad {} with {}", x.type(), value.dtype());
  return {x.type().element_count() == 0 ? b.Expanded(value, shape) : b.Emit(pad, {x, value})};
}

Values LowerTrilu(const Site& site) {
  const Value x = site.input();
  RequireRankAtLeast(x.type(), 2);
  const bool upper = site.attributes.Flag("upper", true);
  const double diagonal = site.optional_input(1) ? OnlyValue(site.known(site.input(1))) : 0;
  const int64_t columns = x.shape().back();
  Tensor mask(TensorType{DType::kBool, {x.shape()[x.rank() - 2], columns}});
  int64_t i = 0;
  for (bool& kept : mask.mutable_values<bool>()) {
    const int64_t above = (i % columns) - (i / columns);
    kept = upper ? static_cast<double>(above) >= diagonal : static_cast<double>(above) <= diagonal;
    ++i;
  }
  return {site.b.Emit(Select{}, {site.b.Literal(mask), x, site.b.ScalarLike(x, 0)})};
}

Values LowerCenterCropPad(const Site& site) {
  Builder& b = site.b;
  Value x = site.input();
  const Ints axes = ResolveAxes(site.attributes.IntList("axes").value_or(Iota(x.rank())), x.rank());
  const Ints sizes = site.known(site.input(1)).ToInts();
  Require(sizes.size() == axes.size(), "the shape {} does not suit {} axes", ToString(sizes),
          axes.size());
  ElementCount(sizes);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t excess = x.shape()[axes[i]] - sizes[i];
    x = excess >= 0 ? b.Sliced(x, axes[i], excess / 2, sizes[i])
                    : PaddedAlong(b, x, axes[i], -excess / 2, (1 - excess) / 2);
  }
  return {x};
}

Values LowerOneHot(const Site& site) {
  Builder& b = site.b;
  const int64_t axis = site.Axis(-1, site.input().rank() + 1);
  const double given_depth = OnlyValue(site.known(site.input(1)));
  Require(1 <= given_depth && given_depth < 0x1p48, "the depth must be positive, got {}",
          given_depth);
  const double depth = std::floor(given_depth);
  const Value values = b.Reshaped(site.input(2), {2});
  Value index = WithAxis(b, b.Converted(site.input(), DType::kI64), axis);
  index = Where(b, IsBelow(b, index, 0), Plus(b, index, depth), index);
  const Value is_on =
      Equal(b, index, Positions(b, static_cast<int64_t>(depth), axis, index.rank()));
  return {Where(b, is_on, Item(b, values, 0, 1), Item(b, values, 0, 0))};
}

Values LowerReverseSequence(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const Ints axes = ResolveAxes(
      {site.attributes.Int("batch_axis", 1), site.attributes.Int("time_axis", 0)}, x.rank());
  RequireShape("sequence_lens", site.input(1).type(), {x.shape()[axes[0]]});
  const Value lengths = b.AlongAxis(b.Converted(site.input(1), DType::kI64), axes[0], x.rank());
  const Value steps = Positions(b, x.shape()[axes[1]], axes[1], x.rank());
  // It is never negative where it counts. Saying so lets the search bound the lengths.
  const Value mirrored = b.Sub(Plus(b, lengths, -1), steps);
  const Value sources =
      Where(b, Less(b, steps, lengths), With(b, BinaryKind::kMax, mirrored, 0), steps);
  return {b.Emit(GatherElements{axes[1]}, {x, b.Expanded(sources, x.shape())})};
}

}  // namespace

std::span<const Operator> IndexingOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"CenterCropPad", 2, LowerCenterCropPad},
      {"Gather", 2, LowerGather<Gather>},
      {"GatherElements", 2, LowerGather<GatherElements>},
      {"GatherND", 2, LowerGatherNd},
      {"OneHot", 3, LowerOneHot, 2},
      {"Pad", 4, LowerPad},
      {"ReverseSequence", 2, LowerReverseSequence},
      {"Slice", 5, LowerSlice},
      {"Split", 2, LowerSplit},
      {"Trilu", 2, LowerTrilu},
  });
  return kOperators;
}

}  // namespace netparity::onnx
