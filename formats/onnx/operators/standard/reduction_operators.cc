#include <algorithm>
#include <array>
#include <cmath>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// They became an input at opset 18, but for ReduceSum at 13.
Ints ReducedAxes(const Site& site) {
  const int64_t since = site.type == "ReduceSum" ? 13 : 18;
  const int64_t rank = site.input().rank();
  Ints axes = ResolveAxes(site.MovedInts("axes", 1, since).value_or(Ints()), rank);
  const bool empty_means_none = site.opset >= since && site.attributes.Flag("noop_with_empty_axes");
  std::ranges::sort(axes);
  return axes.empty() && !empty_means_none ? Iota(rank) : axes;
}

Value ReduceAxes(const Site& site, Value x, ReduceKind kind) {
  Builder& b = site.b;
  const Ints axes = ReducedAxes(site);
  const bool keeps_axes = site.attributes.Flag("keepdims", true);
  if (axes.empty()) return x;

  const bool averages_integers = kind == ReduceKind::kMean && !IsFloat(x.dtype());
  Value y = b.Emit(Reduce{averages_integers ? ReduceKind::kSum : kind, axes}, {x});
  if (averages_integers)
    y = b.Div(y, b.ScalarLike(y, static_cast<double>(ElementCount(Permuted(x.shape(), axes)))));
  return keeps_axes ? y : WithoutAxes(b, y, axes);
}

template <ReduceKind kKind>
Values LowerReduce(const Site& site) {
  return {ReduceAxes(site, site.input(), kKind)};
}

Values LowerReduceSumSquare(const Site& site) {
  return {ReduceAxes(site, site.b.Mul(site.input(), site.input()), ReduceKind::kSum)};
}

Values LowerReduceL1(const Site& site) {
  Builder& b = site.b;
  const Value x = site.input();
  const Value size = IsFloat(x.dtype()) ? b.Apply(UnaryKind::kAbs, x)
                                        : b.Apply(BinaryKind::kMax, x, Times(b, x, -1));
  return {ReduceAxes(site, size, ReduceKind::kSum)};
}

Value L2(const Site& site, Value x) {
  return site.b.Apply(UnaryKind::kSqrt, ReduceAxes(site, site.b.Mul(x, x), ReduceKind::kSum));
}

Value LogSum(const Site& site, Value x) {
  return site.b.Apply(UnaryKind::kLog, ReduceAxes(site, x, ReduceKind::kSum));
}

// The largest value is taken off first, unless it is infinite.
Value LogSumExp(const Site& site, Value x) {
  Builder& b = site.b;
  const Ints axes = ReducedAxes(site);
  if (axes.empty()) return ReduceAxes(site, x, ReduceKind::kSum);
  const Value top = b.Emit(Reduce{ReduceKind::kMax, axes}, {x});
  const Value shift = Where(b, IsBelow(b, b.Apply(UnaryKind::kAbs, top), INFINITY), top, 0);
  const Value rest = LogSum(site, b.Apply(UnaryKind::kExp, b.Sub(x, shift)));
  return b.Add(rest, b.Reshaped(shift, rest.shape()));
}

template <Value (*kFormula)(const Site&, Value)>
Values LowerInFloats(const Site& site) {
  const DType dtype = site.input().dtype();
  return {site.b.Converted(
      kFormula(site, site.b.Converted(site.input(), IsFloat(dtype) ? dtype : DType::kF64)), dtype)};
}

Values LowerArgMax(const Site& site) {
  Builder& b = site.b;
  Value x = site.input();
  // The least integer has no opposite.
  if (site.type == "ArgMin")
    x = IsFloat(x.dtype()) ? b.Apply(UnaryKind::kNeg, x) : With(b, BinaryKind::kXor, x, -1);
  const int64_t axis = site.Axis(0, x.rank());
  const bool last = site.attributes.Flag("select_last_index");
  Value index = b.Emit(ArgMax{axis}, {last ? b.Reversed(x, axis) : x});
  if (last) index = b.Sub(b.ScalarLike(index, static_cast<double>(x.shape()[axis] - 1)), index);
  return {
      site.Indices(site.attributes.Flag("keepdims", true) ? index : WithoutAxes(b, index, {axis}))};
}

Values LowerCumSum(const Site& site) {
  Builder& b = site.b;
  Value x = site.input();
  const int64_t axis = ResolveAxis(site.known(site.input(1)).Reshaped({}).ToInts()[0], x.rank());
  const bool reverse = site.attributes.Flag("reverse");
  if (reverse) x = b.Reversed(x, axis);
  const bool multiplies = site.type == "CumProd";
  if (site.attributes.Flag("exclusive"))
    x = b.Sliced(PaddedAlong(b, x, axis, 1, 0, multiplies ? 1 : 0), axis, 0, x.shape()[axis]);
  x = b.Emit(CumSum{axis, multiplies}, {x});
  return {reverse ? b.Reversed(x, axis) : x};
}

Values LowerHardmax(const Site& site) {
  Builder& b = site.b;
  const int64_t axis = site.Axis(site.opset < 13 ? 1 : -1, site.input().rank());
  const Value x = site.opset < 13 ? FlattenFrom(b, site.input(), axis) : site.input();
  if (x.type().element_count() == 0) return {site.input()};
  const Value wins =
      Equal(b, Positions(b, x.shape()[axis], axis, x.rank()), b.Emit(ArgMax{axis}, {x}));
  return {b.Reshaped(b.Converted(wins, x.dtype()), site.input().shape())};
}

}  // namespace

std::span<const Operator> ReductionOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"ArgMax", 1, LowerArgMax},
      {"ArgMin", 1, LowerArgMax},
      {"CumProd", 2, LowerCumSum},
      {"CumSum", 2, LowerCumSum},
      {"Hardmax", 1, LowerHardmax},
      {"ReduceL1", 2, LowerReduceL1},
      {"ReduceL2", 2, LowerInFloats<L2>},
      {"ReduceLogSum", 2, LowerInFloats<LogSum>},
      {"ReduceLogSumExp", 2, LowerInFloats<LogSumExp>},
      {"ReduceMax", 2, LowerReduce<ReduceKind::kMax>},
      {"ReduceMean", 2, LowerReduce<ReduceKind::kMean>},
      {"ReduceMin", 2, LowerReduce<ReduceKind::kMin>},
      {"ReduceProd", 2, LowerReduce<ReduceKind::kProduct>},
      {"ReduceSum", 2, LowerReduce<ReduceKind::kSum>},
      {"ReduceSumSquare", 2, LowerReduceSumSquare},
  });
  return kOperators;
}

}  // namespace netparity::onnx
