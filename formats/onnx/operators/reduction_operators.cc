#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// `axes` became an input at opset `since`.
Value ReduceAxes(const Site& site, Value x, ReduceKind kind, int64_t since) {
  Builder& b = site.b;
  Ints axes = ResolveAxes(site.MovedInts("axes", 1, since).value_or(Ints()), x.rank());
  const bool empty_means_none = site.opset >= since && site.attributes.Flag("noop_with_empty_axes");
  const bool keeps_axes = site.attributes.Flag("keepdims", true);
  if (axes.empty() && !empty_means_none) axes = Iota(x.rank());
  if (axes.empty()) return x;
  std::ranges::sort(axes);
  const bool averages_integers = kind == ReduceKind::kMean && !IsFloat(x.dtype());
  Value y = b.Emit(Reduce{averages_integers ? ReduceKind::kSum : kind, axes}, {x});
  if (averages_integers)
    y = b.Div(y, b.ScalarLike(y, static_cast<double>(ElementCount(Permuted(x.shape(), axes)))));
  return keeps_axes ? y : WithoutAxes(b, y, axes);
}

template <ReduceKind kKind>
Values LowerReduce(const Site& site) {
  return {ReduceAxes(site, site.input(), kKind, kKind == ReduceKind::kSum ? 13 : 18)};
}

Values LowerReduceL2(const Site& site) {
  Builder& b = site.b;
  const DType dtype = site.input().dtype();
  const Value x = b.Converted(site.input(), IsFloat(dtype) ? dtype : DType::kF64);
  return {b.Converted(
      b.Apply(UnaryKind::kSqrt, ReduceAxes(site, b.Mul(x, x), ReduceKind::kSum, 18)), dtype)};
}

Values LowerArgMax(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const int64_t axis = site.Axis(0, x.rank());
  const bool last = site.attributes.Flag("select_last_index");
  Value index = b.Emit(ArgMax{axis}, {last ? b.Reversed(x, axis) : x});
  if (last) index = b.Sub(b.ScalarLike(index, static_cast<double>(x.shape()[axis] - 1)), index);
  return {site.attributes.Flag("keepdims", true) ? index : WithoutAxes(b, index, {axis})};
}

Values LowerCumSum(const Site& site) {
  Builder& b = site.b;
  Value x = site.input();
  const int64_t axis = ResolveAxis(site.known(site.input(1)).Reshaped({}).ToInts()[0], x.rank());
  const bool reverse = site.attributes.Flag("reverse");
  if (reverse) x = b.Reversed(x, axis);
  if (site.attributes.Flag("exclusive")) {
    Pad shift = {Ints(x.rank(), 0), Ints(x.rank(), 0)};
    shift.before[axis] = 1;
    x = b.Sliced(b.Emit(shift, {x, b.ScalarLike(x, 0)}), axis, 0, x.shape()[axis]);
  }
  x = b.Emit(CumSum{axis}, {x});
  return {reverse ? b.Reversed(x, axis) : x};
}

}  // namespace

std::span<const Operator> ReductionOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"ArgMax", 1, LowerArgMax},
      {"CumSum", 2, LowerCumSum},
      {"ReduceL2", 2, LowerReduceL2},
      {"ReduceMax", 2, LowerReduce<ReduceKind::kMax>},
      {"ReduceMean", 2, LowerReduce<ReduceKind::kMean>},
      {"ReduceMin", 2, LowerReduce<ReduceKind::kMin>},
      {"ReduceSum", 2, LowerReduce<ReduceKind::kSum>},
  });
  return kOperators;
}

}  // namespace netparity::onnx
