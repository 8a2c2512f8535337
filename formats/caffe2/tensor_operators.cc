// Arithmetic between tensors, and operators that rearrange them.

#include <algorithm>
#include <array>
#include <ranges>

#include "formats/caffe2/operators.h"
#include "formats/formulas.h"
#include "graph/error.h"

namespace netparity::caffe2 {
namespace {

Ints ChannelsLastOrder(Value x) {
  RequireRankAtLeast(x.type(), 2);
  Ints order = Iota(x.rank());
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Values LowerSum(const Site& site) {
  Value sum = site.inputs[0];
  for (const Value addend : std::span(site.inputs).subspan(1)) {
    RequireShape("each input", addend.type(), sum.shape());
    sum = site.b.Add(sum, addend);
  }
  return {sum};
}

// -1 lines the operands up at their ends.
int64_t BroadcastAxis(const Arguments& args) {
  const std::string letter = args.String("axis_str", "");
  if (letter.empty()) return args.Int("axis", -1);
  Require(args.Int("axis", -1) == -1, "axis and axis_str cannot both be given");
  const size_t axis = args.String("order", "NCHW").find(letter);
  Require(letter.size() == 1 && axis != std::string::npos,
          "axis_str {:?} is no letter of the order", letter);
  return static_cast<int64_t>(axis);
}

// With broadcast=1, b's dimensions line up with a's from an axis. Its leading and trailing 1s
// broadcast, and the rest must match.
Value AlignedWith(const Site& site, Value a, Value b) {
  if (b.type().element_count() == 1) return site.b.Reshaped(b, {});
  int64_t axis = BroadcastAxis(site.args);
  if (axis == -1) axis = a.rank() - b.rank();
  Shape shape = b.shape();
  const auto is_one = [](int64_t extent) { return extent == 1; };
  const auto first = std::ranges::find_if_not(shape, is_one);
  const auto last = std::ranges::find_if_not(std::views::reverse(shape), is_one).base();
  Require(0 <= axis && axis <= a.rank() - b.rank() &&
              std::equal(first, last, a.shape().begin() + axis + (first - shape.begin())),
          "{} does not line up with {} from axis {}", b.type(), a.type(), axis);
  shape.resize(a.rank() - axis, 1);
  return site.b.Reshaped(b, shape);
}

template <BinaryKind kKind>
Values LowerBinary(const Site& site) {
  const Value a = site.inputs[0];
  const Value b = site.inputs[1];
  return {site.b.Apply(kKind, a, site.args.Flag("broadcast") ? AlignedWith(site, a, b) : b)};
}

Values LowerConcat(const Site& site) {
  Require(!site.args.Has("axis") || !site.args.Has("order"), "axis and order cannot both be given");
  const bool stacks = site.args.Flag("add_axis");
  const int64_t axis = ResolveAxis(site.args.Int("axis", site.args.ChannelsLast() ? 3 : 1),
                                   site.inputs[0].rank() + (stacks ? 1 : 0));
  Values parts;
  std::vector<int32_t> extents;
  for (const Value input : site.inputs) {
    Shape shape = input.shape();
    if (stacks) {
      RequireShape("each stacked input", input.type(), site.inputs[0].shape());
      shape.insert(shape.begin() + axis, 1);
    }
    parts.push_back(site.b.Reshaped(input, shape));
    RequireAxis(parts.back().type(), axis);
    extents.push_back(static_cast<int32_t>(shape[axis]));
  }
  return {site.b.Emit(Concat{axis}, parts),
          site.b.Literal(Tensor::Of({std::ssize(extents)}, extents))};
}

Values LowerReshape(const Site& site) {
  const Value x = site.inputs[0];
  const bool from_blob = site.inputs.size() == 2;
  Require(from_blob != site.args.Has("shape"), "takes either the argument shape or a second input");
  const Shape wanted = from_blob ? site.known_ints(site.inputs[1]) : site.args.IntList("shape");
  return {site.b.Reshaped(x, ResolveReshape(x.shape(), wanted)),
          site.b.Literal(Tensor::Of({x.rank()}, x.shape()))};
}

// A negative bound counts from one past the end, so an end of -1 takes all the rest.
Values LowerSlice(const Site& site) {
  Value x = site.inputs[0];
  const Ints starts = site.args.IntList("starts");
  const Ints ends = site.args.IntList("ends");
  Require(starts.size() == ends.size() && std::ssize(starts) <= x.rank(),
          "starts {} and ends {} do not suit {}", ToString(starts), ToString(ends), x.type());
  for (int64_t axis = 0; axis < std::ssize(starts); ++axis) {
    const int64_t extent = x.shape()[axis];
    const auto resolved = [&](int64_t bound) {
      return std::min(bound < 0 ? bound + extent + 1 : bound, extent);
    };
    Require(0 <= resolved(starts[axis]) && resolved(starts[axis]) <= resolved(ends[axis]),
            "the slice leaves axis {} of {}", axis, x.type());
    x = site.b.Sliced(x, axis, resolved(starts[axis]),
                      resolved(ends[axis]) - resolved(starts[axis]));
  }
  return {x};
}

Values LowerFlatten(const Site& site) {
  return {FlattenToMatrix(site.b, site.inputs[0], site.args.Int("axis", 1))};
}

Values LowerTranspose(const Site& site) {
  return {TransposeOrReverse(site.b, site.inputs[0], site.args.IntList("axes"))};
}

Values LowerAlias(const Site& site) { return site.inputs; }

Values LowerToNhwc(const Site& site) { return {ToChannelsLast(site.b, site.inputs[0])}; }

Values LowerToNchw(const Site& site) { return {ToChannelsFirst(site.b, site.inputs[0])}; }

}  // namespace

Value ToChannelsFirst(Builder& b, Value x) {
  return b.Transposed(x, InversePermutation(ChannelsLastOrder(x)));
}

Value ToChannelsLast(Builder& b, Value x) { return b.Transposed(x, ChannelsLastOrder(x)); }

std::span<const Operator> TensorOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Sum", {1, kMany}, {1, 1}, true, LowerSum},
      {"Add", {2, 2}, {1, 1}, true, LowerBinary<BinaryKind::kAdd>},
      {"Sub", {2, 2}, {1, 1}, true, LowerBinary<BinaryKind::kSub>},
      {"Mul", {2, 2}, {1, 1}, true, LowerBinary<BinaryKind::kMul>},
      {"Div", {2, 2}, {1, 1}, true, LowerBinary<BinaryKind::kDiv>},
      {"Slice", {1, 1}, {1, 1}, false, LowerSlice},
      {"Copy", {1, 1}, {1, 1}, false, LowerAlias},
      {"CopyCPUToMKL", {1, 1}, {1, 1}, false, LowerAlias},
      {"CopyMKLToCPU", {1, 1}, {1, 1}, false, LowerAlias},
      {"CopyCPUToIDEEP", {1, 1}, {1, 1}, false, LowerAlias},
      {"CopyIDEEPToCPU", {1, 1}, {1, 1}, false, LowerAlias},
      {"Concat", {1, kMany}, {2, 2}, false, LowerConcat},
      {"Reshape", {1, 2}, {2, 2}, true, LowerReshape},
      {"Flatten", {1, 1}, {1, 1}, false, LowerFlatten},
      {"Transpose", {1, 1}, {1, 1}, false, LowerTranspose},
      {"StopGradient", {1, 1}, {1, 1}, true, LowerAlias},
      {"NCHW2NHWC", {1, 1}, {1, 1}, false, LowerToNhwc},
      {"NHWC2NCHW", {1, 1}, {1, 1}, false, LowerToNchw},
  });
  return kOperators;
}

}  // namespace netparity::caffe2
