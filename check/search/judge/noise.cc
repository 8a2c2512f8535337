#include "check/search/judge/noise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <ranges>
#include <unordered_set>

#include "check/numerics/compare.h"
#include "check/numerics/rounding.h"
#include "graph/analysis/cost.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

constexpr double kRoundings = 8;
// Near enough to the ends of float32 for another order of operations to pass them.
constexpr double kNearOverflow = 1e30;

bool IsExact(double value) { return !IsOrdinary(value) || static_cast<float>(value) == value; }

// A short number such as 3 or 0.25, which was meant as it is.
bool IsRound(double value) {
  return !IsOrdinary(value) || (std::bit_cast<uint64_t>(value) & ((uint64_t{1} << 40) - 1)) == 0;
}

bool Never(double value) { return !IsOrdinary(value); }

template <typename... Kinds>
bool IsUnary(const Node& node, Kinds... kinds) {
  return node.Is<Unary>() && ((node.As<Unary>().kind == kinds) || ...);
}

template <typename... Kinds>
bool IsBinary(const Node& node, Kinds... kinds) {
  return node.Is<Binary>() && ((node.As<Binary>().kind == kinds) || ...);
}

// Whether its results are among its operands' values, or whole numbers.
bool OnlyChooses(const Node& node) {
  using enum UnaryTraits::Form;
  if (node.Is<Unary>())
    return node.As<Unary>().traits().form == kPiecewise || node.As<Unary>().traits().form == kSteps;
  if (node.Is<Scatter>())
    return node.As<Scatter>().kind != ScatterKind::kAdd &&
           node.As<Scatter>().kind != ScatterKind::kMul;
  if (node.Is<Pool>()) return node.As<Pool>().kind == PoolKind::kMax;
  if (node.Is<Reduce>())
    return node.As<Reduce>().kind == ReduceKind::kMax || node.As<Reduce>().kind == ReduceKind::kMin;
  return IsDataMovement(node.op()) || IsOneOf<Select, RandomDraw>(node.op()) ||
         IsBinary(node, BinaryKind::kMax, BinaryKind::kMin, BinaryKind::kGate);
}

// Whether every runtime gives a result that float32 can hold exactly as it is.
bool RoundsCorrectly(const Node& node) {
  return IsOneOf<Binary, Cast, Reduce, CumSum, Pool, Scatter>(node.op()) ||
         IsUnary(node, UnaryKind::kSqrt, UnaryKind::kLeakyRelu);
}

Tensors Exactly(const Node& node, const Tensors& operands) {
  const bool picks = IsOneOf<Gather, GatherElements, GatherNd>(node.op());
  return EvaluateOp(node.op(), operands, picks ? Precision::kDeclared : Precision::kFloat64);
}

// Whether it has a finite value near the end of float32 or past it.
bool IsHuge(const Tensor& tensor) {
  return DispatchDType(tensor.dtype(), [&]<typename T> {
    return std::ranges::any_of(tensor.values<T>(), [](double value) {
      return std::isfinite(value) && !IsOrdinary(value);
    });
  });
}

// An exponential or a quotient may overflow by design, and a mask is huge from the start. What is
// multiplied by a huge constant is a mask too.
bool Overflows(const Node& node, const Tensors& operands, const Tensor& result) {
  return !IsUnary(node, UnaryKind::kExp) && !IsBinary(node, BinaryKind::kDiv) && IsHuge(result) &&
         std::ranges::none_of(operands, IsHuge);
}

// A DFT of real numbers is a product with a constant matrix whose second column is all zeros.
// A fast transform leaves rounding errors where that gives exactly 0.
bool MayBeFourier(const Node& node, const Tensors& operands) {
  if (node.op() != Op(MatMul{}) || !node.input(1).is_constant() || node.input(1).rank() != 2)
    return false;
  const Tensor& matrix = operands[1];
  const int64_t width = matrix.shape()[1];
  for (int64_t at = 0; at < matrix.size(); at += width) {
    if (width < 2 || matrix.At(at + 1) != 0) return false;
  }
  return true;
}

// Constants and inputs come as they are stored, and are widened where they are used.
NamedTensors Widely(const Graph& graph, const NamedTensors& inputs, const NodeFunction& compute) {
  return EvaluateWith(graph, inputs, Precision::kDeclared, compute);
}

class NoisyRun {
 public:
  NoisyRun(const Noise& noise, bool has_nan, double narrow_rounding)
      : noise_(noise),
        narrow_rounding_(narrow_rounding),
        has_nan_(has_nan),
        sign_(noise.sample % 2 == 0 ? 1 : -1),
        random_(noise.sample / 2) {}

  bool IsSpoilt(Value value) const { return spoilt_.contains(&value.producer()); }

  Tensors operator()(const Node& node, Tensors operands) {
    const DType result_type = node.output().dtype();
    const DType dtype = IsFloat(result_type) ? result_type : node.input(0).dtype();
    amplitude_ = kRoundings * UnitRoundoff(dtype);
    // There is nothing wider in which to see whether float64 has rounded.
    is_exact_ = dtype == DType::kF32 ? IsExact : IsRound;
    const auto is_spoilt = [&](Value input) { return IsSpoilt(input); };
    if (std::ranges::any_of(node.inputs(), is_spoilt) ||
        (!noise_.wraps_integers && OverflowsIntegers(node, operands)))
      spoilt_.insert(&node);
    if (node.Is<Compare>()) return {Compared(node, operands)};
    if (IsDiscontinuous(node)) {
      operands[0] =
          Moved(operands[0], is_exact_, 0, /*fully=*/!IsOneOf<ArgMax, TopK, Suppress>(node.op()));
      return Exactly(node, operands);
    }
    if (node.Is<Confine>() && node.As<Confine>().is_noise)
      return {RoundedNarrowly(node, operands[0])};
    if (OnlyChooses(node) || (node.Is<Confine>() && node.As<Confine>().only_overflows))
      return Exactly(node, operands);
    DisturbOperands(node, operands);
    if (node.Is<Softmax>() && noise_.sample % 4 == 2)
      operands[0] = WithTies(node.As<Softmax>(), operands[0]);
    Tensors results = Exactly(node, operands);
    for (Tensor& result : results) DisturbResult(node, operands, result);
    return results;
  }

 private:
  void DisturbResult(const Node& node, const Tensors& operands, Tensor& result) {
    const bool is_tiled = noise_.in_tiles &&
                          (IsOneOf<Conv, ConvTranspose>(node.op()) || MayBeFourier(node, operands));
    const double reach = is_tiled ? LargestValue(result) / 4 : ErrorScale(node, result);
    if (Overflows(node, operands, result)) spoilt_.insert(&node);
    result = Moved(result, RoundsCorrectly(node) ? is_exact_ : Never, reach);
    if (IsUnary(node, UnaryKind::kExp) || (node.Is<Softmax>() && !node.As<Softmax>().log))
      PassEnds(result);
  }

  // By a share of each value's magnitude plus `reach`.
  Tensor Moved(const Tensor& tensor, bool (*stays)(double), double reach, bool fully = false) {
    if (!IsFloat(tensor.dtype())) return tensor;
    Tensor moved = tensor.dtype() == DType::kF64 ? tensor.Clone() : tensor.ConvertedTo(DType::kF64);
    const uint64_t seed = random_.Word();
    const std::span values = moved.mutable_values<double>();
    const double step = sign_ * amplitude_;
    const auto move_unless = [&](const auto& is_kept) {
      for (size_t i = 0; i < values.size(); ++i) {
        const double share = fully ? 2 : static_cast<int32_t>(RandomWord(seed, i) >> 32U) * 0x1p-31;
        values[i] += is_kept(values[i]) ? 0 : step * share * (std::abs(values[i]) + reach);
      }
    };
    // Most values of a large net take this way, which needs no call for each.
    if (stays == Never) {
      move_unless([](double value) { return Never(value); });
    } else {
      move_unless(stays);
    }
    return moved;
  }

  // A rounding or two of the narrow type, whose smallest numbers have fewer digits.
  Tensor RoundedNarrowly(const Node& node, const Tensor& x) {
    const DTypeTraits& type = TraitsOf(node.As<Confine>().to);
    if (LargestValue(x) > type.highest / 2) spoilt_.insert(&node);
    amplitude_ = std::ldexp(1.0, -type.mantissa_bits);
    return Moved(
        x, [](double value) { return value == 0 || Never(value); },
        std::ldexp(1.0, type.least_exponent));
  }

  // A sum is off by a share of its terms, however they cancel.
  void DisturbOperands(const Node& node, Tensors& operands) {
    constexpr int64_t kMostElements = 1 << 16;
    const bool combines = !IsOneOf<Unary, Binary, Cast>(node.op());
    bool has_moved_data = false;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!node.input(i).is_constant()) {
        if (combines && !std::exchange(has_moved_data, true))
          operands[i] = Moved(operands[i], RoundsCorrectly(node) ? IsRound : Never, 0);
      } else if (narrow_rounding_ > 0 && combines && operands[i].size() <= kMostElements) {
        // Weights that an optimiser has folded are rounded to that type again.
        const double usual = std::exchange(amplitude_, narrow_rounding_);
        operands[i] =
            Moved(operands[i], [](double value) { return value == std::round(value); }, 0);
        amplitude_ = usual;
      } else if ((noise_.in_constants || combines) && operands[i].size() <= kMostElements) {
        operands[i] = Moved(operands[i], IsRound, 0);
      }
    }
  }

  // Among huge scores, rounding makes ties of those that are near the largest.
  Tensor WithTies(const Softmax& op, const Tensor& scores) const {
    const auto apply = [](const Op& step, const Tensors& operands) {
      return EvaluateOp(step, operands, Precision::kFloat64)[0];
    };
    const Tensor top = apply(Reduce{ReduceKind::kMax, {op.axis}}, {scores});
    const Tensor reach = apply(Binary{BinaryKind::kMul}, {apply(Unary{UnaryKind::kAbs}, {top}),
                                                          Tensor::Of({}, {2 * amplitude_})});
    const Tensor is_near = apply(Compare{CompareKind::kLessOrEqual},
                                 {apply(Binary{BinaryKind::kSub}, {top, scores}), reach});
    return apply(Select{}, {is_near, top, scores});
  }

  void PassEnds(Tensor& result) {
    for (double& value : result.mutable_values<double>()) {
      const double tiny = random_.Uniform(0, 1) / kNearOverflow;
      if (value > kNearOverflow && sign_ > 0) value = INFINITY;
      if (value < 1 / kNearOverflow) value = sign_ > 0 ? tiny : 0;
    }
  }

  Tensor Compared(const Node& node, const Tensors& operands) {
    Tensor plain = Exactly(node, operands)[0];
    if (!IsFloat(operands[0].dtype()) || node.input(0) == node.input(1)) return plain;
    const auto compare = [](CompareKind kind, const Tensor& a, const Tensor& b) {
      return EvaluateOp(Compare{kind}, {a, b}, Precision::kFloat64)[0];
    };
    const Tensor left = Moved(operands[0], is_exact_, 0, /*fully=*/true);
    sign_ = -sign_;
    const Tensor right = Moved(operands[1], is_exact_, 0, /*fully=*/true);
    sign_ = -sign_;
    Tensor pushed = Exactly(node, {left, right})[0].Clone();
    const Tensor at_most = compare(CompareKind::kLessOrEqual, operands[0], operands[1]);
    const Tensor at_least = compare(CompareKind::kLessOrEqual, operands[1], operands[0]);
    for (int64_t i = 0; i < pushed.size(); ++i) {
      const bool is_below = at_most.values<bool>()[i];
      if (is_below != at_least.values<bool>()[i]) continue;
      // Two noisy values that are equal are one value. A NaN that the model made decides nothing.
      const bool flips = !is_below && !has_nan_ && sign_ > 0;
      pushed.mutable_values<bool>()[i] = plain.values<bool>()[i] != flips;
    }
    return pushed;
  }

  Noise noise_;
  // Of the 16-bit type that the graph computes in, or 0.
  double narrow_rounding_;
  // At an overflow, or behind one.
  std::unordered_set<const Node*> spoilt_;
  // These two are of the node at hand.
  double amplitude_ = 0;
  bool (*is_exact_)(double) = IsExact;
  bool has_nan_;
  double sign_;
  Random random_;
};

}  // namespace

bool OverflowsIntegers(const Node& node, Tensors operands) {
  using enum BinaryKind;
  const DType dtype = node.output().dtype();
  if (!IsInteger(dtype) ||
      !(IsBinary(node, kAdd, kSub, kMul, kPow) || IsOneOf<Reduce, CumSum, MatMul>(node.op())))
    return false;
  for (Tensor& operand : operands) operand = operand.ConvertedTo(DType::kF64);
  return LargestValue(EvaluateOp(node.op(), operands)[0]) > TraitsOf(dtype).highest;
}

NamedTensors ExactOutputs(const Graph& graph, const NamedTensors& inputs) {
  return Widely(graph, inputs, Exactly);
}

NamedTensors NoisyOutputs(const Graph& graph, const NamedTensors& inputs, const Noise& noise) {
  const bool has_nan = !std::ranges::all_of(std::views::values(inputs),
                                            [](const Tensor& input) { return AllFinite(input); });
  double narrow_rounding = 0;
  for (const Node& node : graph.nodes()) {
    if (node.Is<Confine>() && node.As<Confine>().is_noise)
      narrow_rounding = std::max(narrow_rounding,
                                 std::ldexp(1.0, -TraitsOf(node.As<Confine>().to).mantissa_bits));
  }
  NoisyRun run(noise, has_nan, narrow_rounding);
  NamedTensors outputs = Widely(graph, inputs, std::ref(run));
  for (const auto& [name, value] : graph.outputs()) {
    if (run.IsSpoilt(value)) outputs.erase(name);
  }
  return outputs;
}

}  // namespace netparity::search
