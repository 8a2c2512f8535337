#include "check/numerics/compare.h"

#include <cmath>
#include <limits>

#include "graph/error.h"

namespace netparity {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool Same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

// Zero of zero is none of it.
double Share(double error, double allowed) { return error == 0 ? 0 : error / allowed; }

Element ElementAt(int64_t index, const Tensor& got, const Tensor& expected) {
  return {Coordinates(index, got.shape()), got.At(index), expected.At(index)};
}

void RequireComparable(const Tensor& got, const Tensor& expected) {
  if (got.shape() == expected.shape() && IsFloat(got.dtype()) == IsFloat(expected.dtype())) return;
  FailInternal("cannot compare {} with {}", got.type(), expected.type());
}

// For values that are not ordinary.
bool Matches(double got, double expected) {
  return Same(got, expected) ||
         (std::isfinite(expected) && std::abs(got - expected) <= 1e-5 * std::abs(expected));
}

// Doubles would not tell large integers apart.
Ints Integers(const Tensor& tensor) { return tensor.ConvertedTo(DType::kI64).ToInts(); }

Comparison CompareIntegers(const Tensor& got, const Tensor& expected) {
  const Ints values = Integers(got);
  const Ints wanted = Integers(expected);
  const int64_t index = std::ranges::mismatch(values, wanted).in1 - values.begin();
  return index == got.size() ? Comparison()
                             : Comparison{kInfinity, ElementAt(index, got, expected)};
}

// Calls `function` with the elements of a floating-point tensor, as a span of their own type.
template <typename Function>
void WithFloats(const Tensor& tensor, const Function& function) {
  if (tensor.dtype() == DType::kF32) {
    function(tensor.values<float>());
  } else {
    function(tensor.values<double>());
  }
}

// Calls visit(index, a's element, b's element) wherever the two differ.
template <typename Visit>
void ForEachDifference(const Tensor& a, const Tensor& b, const Visit& visit) {
  WithFloats(a, [&](auto first) {
    WithFloats(b, [&](auto second) {
      for (int64_t i = 0; i < a.size(); ++i) {
        if (!Same(first[i], second[i])) visit(i, double{first[i]}, double{second[i]});
      }
    });
  });
}

// For each element, how far the plausible results stray. Empty if there are none.
std::vector<double> Spreads(const Tensor& exact, const Tensors& plausible) {
  std::vector<double> spreads(plausible.empty() ? 0 : exact.size());
  for (const Tensor& other : plausible) {
    ForEachDifference(other, exact, [&](int64_t i, double value, double truth) {
      if (IsOrdinary(value) && IsOrdinary(truth)) {
        spreads[i] = std::max(spreads[i], std::abs(value - truth));
      } else if (!Matches(value, truth)) {
        spreads[i] = kInfinity;
      }
    });
  }
  return spreads;
}

}  // namespace

std::string format_as(const Element& element) {
  return fmt::format("{}: got {:.9g}, expected {:.9g}", ToString(element.position), element.got,
                     element.expected);
}

void Comparison::Merge(const Comparison& other) {
  if (other.usage > usage) *this = other;
}

Comparison CompareAllClose(const Tensor& got, const Tensor& expected, Tolerance tolerance) {
  RequireComparable(got, expected);
  if (!IsFloat(got.dtype())) return CompareIntegers(got, expected);
  Comparison result;
  ForEachDifference(got, expected, [&](int64_t i, double a, double b) {
    const bool finite = std::isfinite(a) && std::isfinite(b);
    const double error = finite ? std::abs(a - b) : 0;
    const double bound = finite ? tolerance.atol + (tolerance.rtol * std::abs(b)) : 0;
    const double usage = finite ? error / bound : kInfinity;
    if (usage > result.usage) result = {usage, ElementAt(i, got, expected), error, bound};
  });
  return result;
}

double LargestValue(const Tensor& tensor) {
  double largest = 0;
  if (!IsFloat(tensor.dtype())) return largest;
  WithFloats(tensor, [&](auto values) {
    for (const double value : values)
      largest = std::max(largest, IsOrdinary(value) ? std::abs(value) : 0);
  });
  return largest;
}

double LargestDifference(const Tensor& a, const Tensor& b) {
  double largest = 0;
  if (!IsFloat(a.dtype())) return largest;
  ForEachDifference(a, b, [&](int64_t /*i*/, double first, double second) {
    if (IsOrdinary(first) && IsOrdinary(second))
      largest = std::max(largest, std::abs(first - second));
  });
  return largest;
}

Comparison CompareWithin(const Tensor& got, const Tensor& expected, double bound) {
  RequireComparable(got, expected);
  if (!IsFloat(got.dtype())) return CompareIntegers(got, expected);
  double largest = 0;
  int64_t worst = 0;
  ForEachDifference(got, expected, [&](int64_t i, double a, double b) {
    double error = std::abs(a - b);
    if (!IsOrdinary(a) || !IsOrdinary(b)) error = bound > 0 && Matches(a, b) ? 0 : kInfinity;
    if (error > largest) std::tie(largest, worst) = std::pair(error, i);
  });
  if (largest == 0) return {.bound = bound};
  if (std::isinf(largest)) return {kInfinity, ElementAt(worst, got, expected)};
  return {largest / bound, ElementAt(worst, got, expected), largest, bound};
}

std::optional<std::string> FindDifference(const NamedTensors& got, const NamedTensors& expected,
                                          Tolerance tolerance) {
  if (expected.empty()) return "there is nothing to compare";
  for (const auto& [name, wanted] : expected) {
    if (!got.contains(name)) return fmt::format("{} is missing", name);
    const Tensor& value = got.at(name);
    const bool types_match =
        value.dtype() == wanted.dtype() || (IsFloat(value.dtype()) && IsFloat(wanted.dtype()));
    if (!types_match || value.shape() != wanted.shape()) {
      return fmt::format("{} is {}, expected {}", name, value.type(), wanted.type());
    }
    const Comparison comparison = CompareAllClose(value, wanted, tolerance);
    if (!comparison.agrees())
      return fmt::format("{}{}", name, comparison.worst.value_or(Element()));
  }
  return std::nullopt;
}

void PooledErrors::Norms::Add(double value) {
  squares += value * value;
  largest = std::max(largest, std::abs(value));
}

double PooledErrors::Norms::l2() const { return std::sqrt(squares); }

double PooledErrors::Relative(const Norms& error) const { return Share(error.l2(), exact_.l2()); }

double PooledErrors::undecided_share() const {
  return Share(static_cast<double>(undecided_), static_cast<double>(count_));
}

void PooledErrors::AddIntegers(const Tensor& candidate, const Tensor& reference,
                               const Tensor& exact, const Tensors& plausible) {
  const Ints got = Integers(candidate);
  const Ints truth = Integers(exact);
  std::vector<Ints> others = {Integers(reference)};
  std::ranges::transform(plausible, std::back_inserter(others), Integers);
  for (int64_t i = 0; i < exact.size(); ++i) {
    const auto agreeing = [&](int64_t value) {
      return std::ranges::count(others, value, [&](const Ints& other) { return other[i]; });
    };
    if (agreeing(truth[i]) < std::ssize(others)) ++undecided_;
    if (got[i] != truth[i] && agreeing(got[i]) == 0 && !wrong_)
      wrong_ = ElementAt(i, candidate, exact);
  }
}

void PooledErrors::Add(const Tensor& candidate, const Tensor& reference, const Tensor& exact,
                       const Tensors& plausible) {
  RequireComparable(candidate, exact);
  count_ += exact.size();
  if (!IsFloat(exact.dtype())) {
    AddIntegers(candidate, reference, exact, plausible);
    return;
  }
  unit_roundoff_ = UnitRoundoff(candidate.dtype());
  const std::vector<double> spreads = Spreads(exact, plausible);
  const double widest_spread = spreads.empty() ? 0 : kChaotic * LargestValue(exact);
  const auto add = [&](int64_t i, double got, double rounded, double truth) {
    const double spread = spreads.empty() ? 0 : spreads[i];
    if (spread > widest_spread) {
      ++undecided_;
    } else if (IsOrdinary(got) && IsOrdinary(truth)) {
      if (std::abs(got - truth) > candidate_.largest) worst_ = ElementAt(i, candidate, exact);
      candidate_.Add(got - truth);
      reference_.Add(std::max(spread, IsOrdinary(rounded) ? std::abs(rounded - truth) : 0));
      exact_.Add(truth);
    } else if (!Matches(got, truth) && !Matches(got, rounded) && !wrong_) {
      // float32 overflows where float64 does not, so either reference may be matched.
      wrong_ = ElementAt(i, candidate, exact);
    }
  };
  const Tensor wide = exact.ConvertedTo(DType::kF64);
  const std::span truth = wide.values<double>();
  WithFloats(candidate, [&](auto got) {
    WithFloats(reference, [&](auto rounded) {
      for (int64_t i = 0; i < exact.size(); ++i) add(i, got[i], rounded[i], truth[i]);
    });
  });
}

Comparison PooledErrors::Judge(double l2_factor) const {
  if (wrong_) return {kInfinity, wrong_};
  // An error in one channel can hide in L2, hence the maximum norm too. The floors serve where the
  // reference happens to be exact.
  constexpr double kMaximumNormFactor = 32;
  if (count_ < kEnoughValues) l2_factor = kMaximumNormFactor;
  const double l2_bound = l2_factor * std::max(reference_.l2(), unit_roundoff_ * exact_.l2());
  const double bound =
      kMaximumNormFactor * std::max(reference_.largest, unit_roundoff_ * exact_.largest);
  Comparison result = {Share(candidate_.largest, bound), worst_, candidate_.largest, bound};
  result.Merge(
      {Share(candidate_.l2(), l2_bound), worst_, candidate_.l2(), l2_bound, /*in_l2=*/true});
  return result;
}

}  // namespace netparity
