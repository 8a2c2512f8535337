#include "check/search/inputs/bounds.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "graph/analysis/cost.h"
#include "graph/spell_out.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

using Ranges = std::vector<ValueRange>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr ValueRange kAny = {-kInfinity, kInfinity};

// NaN is passed over. It comes of 0 times infinity, beside corners that say as much.
template <typename Numbers = std::initializer_list<double>>
ValueRange Hull(const Numbers& numbers) {
  ValueRange hull = {kInfinity, -kInfinity};
  for (const double number : numbers)
    hull = {std::min(hull.low, number), std::max(hull.high, number)};
  return hull.low <= hull.high ? hull : kAny;
}

ValueRange Union(ValueRange a, ValueRange b) { return Hull({a.low, a.high, b.low, b.high}); }
ValueRange Sum(ValueRange a, ValueRange b) { return Hull({a.low + b.low, a.high + b.high}); }
ValueRange Product(ValueRange a, ValueRange b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  return Hull(
      {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
}
ValueRange Times(ValueRange a, double factor) { return Product(a, {factor, factor}); }
ValueRange Magnitude(ValueRange a) {
  return Hull({std::abs(a.low), std::abs(a.high), std::abs(std::clamp(0.0, a.low, a.high))});
}
ValueRange Truncated(ValueRange a) { return {std::trunc(a.low), std::trunc(a.high)}; }

ValueRange OfTensor(const Tensor& tensor) {
  return DispatchDType(tensor.dtype(), [&]<typename T> { return Hull(tensor.values<T>()); });
}

ValueRange OfUnary(const Unary& op, ValueRange x) {
  using enum UnaryTraits::Form;
  const UnaryTraits& traits = op.traits();
  if (traits.form == kUnbounded) return kAny;
  if (traits.form == kWave) return {-1, 1};
  x = {std::clamp(x.low, traits.least, traits.most), std::clamp(x.high, traits.least, traits.most)};
  // Each function is monotonic on either side of 0, but for the dip of the gated ones.
  const Tensor ends = Tensor::Of({3}, {x.low, std::clamp(0.0, x.low, x.high), x.high});
  const ValueRange range = OfTensor(EvaluateOp(op, {ends})[0]);
  if (traits.form != kGated) return range;
  constexpr double kDeepestDip = -0.375;
  return {x.low < 0 ? kDeepestDip : range.low, std::max(x.high, 0.0)};
}

ValueRange OfQuotient(ValueRange a, ValueRange b) {
  if (b.low < 0 && b.high >= 0) return kAny;
  return Product(a, Hull({1 / (b.low == 0 ? 0.0 : b.low), 1 / b.high}));
}

ValueRange OfPower(ValueRange a, ValueRange b) {
  if (b.low == b.high && std::fmod(b.low, 2) == 0) a = Magnitude(a);
  if (a.low < 0) return kAny;
  return Hull({std::pow(a.low, b.low), std::pow(a.low, b.high), std::pow(a.high, b.low),
               std::pow(a.high, b.high)});
}

ValueRange OfRemainder(const Node& node, ValueRange a, ValueRange b) {
  const double most = Magnitude(b).high - (IsFloat(node.output().dtype()) ? 0 : 1);
  const ValueRange sign = node.As<Binary>().kind == BinaryKind::kMod ? b : a;
  const bool is_positive = a.low >= 0 && b.low > 0;
  if (is_positive) return {0, std::min(a.high, most)};
  return Hull({sign.low < 0 ? -most : 0, sign.high > 0 ? most : 0});
}

ValueRange OfBinary(const Node& node, ValueRange a, ValueRange b) {
  switch (node.As<Binary>().kind) {
    case BinaryKind::kAdd:
      return Sum(a, b);
    case BinaryKind::kSub:
      return Sum(a, Times(b, -1));
    case BinaryKind::kMul:
      return node.input(0) == node.input(1) ? Product(Magnitude(a), Magnitude(a)) : Product(a, b);
    case BinaryKind::kDiv:
      if (IsFloat(node.output().dtype())) return OfQuotient(a, b);
      return b.low > 0
                 ? Truncated(Hull({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high}))
                 : Product(Magnitude(a), {-1, 1});
    case BinaryKind::kPow:
      return OfPower(a, b);
    case BinaryKind::kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case BinaryKind::kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case BinaryKind::kMod:
    case BinaryKind::kFmod:
      return OfRemainder(node, a, b);
    case BinaryKind::kGate:
      return Union(a, {0, 0});
    case BinaryKind::kAnd:
      if (a.low < 0) std::swap(a, b);
      return a.low < 0 ? kAny : ValueRange{0, b.low < 0 ? a.high : std::min(a.high, b.high)};
    case BinaryKind::kShiftRight:
      return a.low < 0 ? kAny : ValueRange{0, std::floor(a.high / std::exp2(std::max(b.low, 0.0)))};
    default:
      return kAny;
  }
}

ValueRange OfConfined(const Confine& op, ValueRange x) {
  if (op.to == DType::kU64) return x;
  const ValueRange all = {static_cast<double>(TraitsOf(op.to).lowest),
                          static_cast<double>(TraitsOf(op.to).highest)};
  if (x.low < all.low || all.high < x.high) return IsFloat(op.to) && !op.saturates ? kAny : all;
  return IsFloat(op.to) ? Union(x, OfTensor(EvaluateOp(op, {Tensor::Of({2}, {x.low, x.high})})[0]))
                        : x;
}

ValueRange OfCompare(CompareKind kind, ValueRange a, ValueRange b) {
  const bool may_equal = a.low <= b.high && b.low <= a.high;
  const bool may_be_less = a.low < b.high;
  const bool may_be_more = a.high > b.low;
  const auto outcomes = [](bool may_hold, bool may_fail) {
    return ValueRange{may_fail ? 0.0 : 1.0, may_hold ? 1.0 : 0.0};
  };
  if (kind == CompareKind::kEqual) return outcomes(may_equal, may_be_less || may_be_more);
  if (kind == CompareKind::kNotEqual) return outcomes(may_be_less || may_be_more, may_equal);
  return kind == CompareKind::kLess ? outcomes(may_be_less, may_equal || may_be_more)
                                    : outcomes(may_be_less || may_equal, may_be_more);
}

ValueRange OfChoice(const Ranges& in) {
  if (in[0].low == in[0].high) return in[0].low == 0 ? in[2] : in[1];
  return Union(in[1], in[2]);
}

ValueRange OfCast(DType to, ValueRange x) {
  if (to == DType::kBool) return OfCompare(CompareKind::kNotEqual, x, {0, 0});
  if (IsFloat(to)) return x;
  const bool fits = TraitsOf(to).lowest <= x.low && x.high <= TraitsOf(to).highest;
  return fits ? Truncated(x) : kAny;
}

ValueRange OfMovement(const Node& node, const Ranges& in) {
  if (IsOneOf<Gather, GatherElements, GatherNd>(node.op())) return in[0];
  ValueRange hull = in[0];
  for (const ValueRange range : in) hull = Union(hull, range);
  return hull;
}

// For operators that combine many elements into one.
ValueRange OfMixture(const Node& node, const Ranges& in) {
  const auto results = static_cast<double>(node.output().type().element_count());
  const double terms = FlopCount(node) / std::max(results, 1.0);
  const Shape& shape = node.input(0).shape();
  if ((node.Is<Reduce>() && node.As<Reduce>().kind == ReduceKind::kProduct) ||
      (node.Is<CumSum>() && node.As<CumSum>().multiplies))
    return kAny;
  if (node.Is<TopK>()) return {0, static_cast<double>(shape[node.As<TopK>().axis] - 1)};
  if (node.Is<Suppress>() || (node.Is<RandomDraw>() && !node.As<RandomDraw>().is_normal))
    return {0, 1};
  if (node.op() == Op(Scatter{})) return Union(in[0], in[2]);
  if (node.Is<Reduce>())
    return node.As<Reduce>().kind == ReduceKind::kSum ? Times(in[0], terms) : in[0];
  if (node.Is<CumSum>())
    return Union(in[0], Times(in[0], static_cast<double>(shape[node.As<CumSum>().axis])));
  if (node.Is<ArgMax>()) return {0, static_cast<double>(shape[node.As<ArgMax>().axis] - 1)};
  if (node.Is<Softmax>())
    return node.As<Softmax>().log ? ValueRange{-kInfinity, 0} : ValueRange{0, 1};
  if (node.Is<Pool>()) return node.As<Pool>().count_padding ? Union(in[0], {0, 0}) : in[0];
  if (node.Is<LayerNorm>())
    return Sum(Product(Times({-1, 1}, std::sqrt(shape.back())), in[1]), in[2]);
  if (!IsOneOf<Conv, Linear, MatMul>(node.op())) return kAny;
  // Padding adds terms of 0.
  const ValueRange products = Times(Union(Product(in[0], in[1]), {0, 0}), terms / 2);
  return in.size() > 2 ? Sum(products, in[2]) : products;
}

// With the weights themselves, which is far tighter than with their range.
std::optional<ValueRange> OfLayer(const Node& node, ValueRange x) {
  constexpr double kMostFlops = 1e8;
  if (!IsOneOf<Conv, Linear, MatMul, BatchNorm>(node.op()) || !IsFloat(node.output().dtype()) ||
      !std::isfinite(x.high - x.low) || FlopCount(node) > kMostFlops ||
      !std::ranges::all_of(std::span(node.inputs()).subspan(1), &Value::is_constant))
    return std::nullopt;
  if (node.Is<Conv>()) x = Union(x, {0, 0});
  Tensors operands = {Tensor()};
  for (const Value input : std::span(node.inputs()).subspan(1))
    operands.push_back(EvaluateConstant(input));
  const auto at = [&](double value) {
    operands[0] = Tensor::Filled({DType::kF64, node.input(0).shape()}, value);
    return EvaluateOp(node.op(), operands, Precision::kFloat64)[0];
  };
  if (node.Is<BatchNorm>()) return Union(OfTensor(at(x.low)), OfTensor(at(x.high)));
  const auto apply = [](BinaryKind kind, const Tensor& a, const Tensor& b) {
    return EvaluateOp(Binary{kind}, {a, b})[0];
  };
  const Tensor centre = at((x.low + x.high) / 2);
  operands[1] = EvaluateOp(Unary{UnaryKind::kAbs}, {operands[1]})[0];
  const Tensor reach = apply(BinaryKind::kSub, at((x.high - x.low) / 2), at(0));
  return ValueRange{OfTensor(apply(BinaryKind::kSub, centre, reach)).low,
                    OfTensor(apply(BinaryKind::kAdd, centre, reach)).high};
}

ValueRange OfResult(Value value, const Ranges& in) {
  const Node& node = value.producer();
  // A state is a gated tanh, or a mixture of one with the state before. An LSTM's cell is neither.
  if (node.Is<Lstm>() && value.index() < 2) return Union({-1, 1}, in[4]);
  if (node.Is<Gru>()) return Union({-1, 1}, in[4]);
  if (node.output_count() > 1 || (IsFused(node.op()) && !node.Is<Unary>())) return kAny;
  if (IsDataMovement(node.op())) return OfMovement(node, in);
  if (node.Is<Unary>()) return OfUnary(node.As<Unary>(), in[0]);
  if (node.Is<Binary>()) return OfBinary(node, in[0], in[1]);
  if (node.Is<Compare>()) {
    // A test for NaN, which no range speaks of.
    if (node.input(0) == node.input(1)) return {0, 1};
    return OfCompare(node.As<Compare>().kind, in[0], in[1]);
  }
  if (node.Is<Select>()) return OfChoice(in);
  if (node.Is<Confine>()) return OfConfined(node.As<Confine>(), in[0]);
  if (node.Is<Cast>()) return OfCast(node.As<Cast>().to, in[0]);
  const std::optional<ValueRange> of_layer = OfLayer(node, in[0]);
  return of_layer ? *of_layer : OfMixture(node, in);
}

}  // namespace

ValueRange Bounds::Of(Value value) {
  for (Values pending = {value}; !pending.empty();) {
    const Value next = pending.back();
    if (known_.contains(next.id())) {
      pending.pop_back();
    } else if (!next.producer().is_computed()) {
      known_[next.id()] = next.is_constant() ? OfTensor(EvaluateConstant(next)) : of_input_(next);
    } else {
      Ranges operands;
      for (const Value input : next.producer().inputs()) {
        if (known_.contains(input.id())) {
          operands.push_back(known_.at(input.id()));
        } else {
          pending.push_back(input);
        }
      }
      if (pending.back() == next) known_[next.id()] = OfResult(next, operands);
    }
  }
  return known_.at(value.id());
}

}  // namespace netparity::search
