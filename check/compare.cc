#include "check/compare.h"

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

// The first integer that equals neither reference. Doubles would not tell large ones apart.
std::optional<Element> FirstWrongInteger(const Tensor& got, const Tensor& expected,
                                         const Tensor& alternative) {
  const auto wide = [](const Tensor& tensor) { return tensor.ConvertedTo(DType::kI64).ToInts(); };
  const Ints values = wide(got);
  const Ints first = wide(expected);
  const Ints second = wide(alternative);
  for (int64_t i = 0; i < got.size(); ++i) {
    if (values[i] != first[i] && values[i] != second[i]) return ElementAt(i, got, expected);
  }
  return std::nullopt;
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
  if (!IsFloat(got.dtype())) {
    const std::optional<Element> wrong = FirstWrongInteger(got, expected, expected);
    return {wrong ? kInfinity : 0, wrong};
  }
  const Tensor wide_got = got.ConvertedTo(DType::kF64);
  const Tensor wide_expected = expected.ConvertedTo(DType::kF64);
  const std::span a = wide_got.values<double>();
  const std::span b = wide_expected.values<double>();
  Comparison result;
  for (int64_t i = 0; i < got.size(); ++i) {
    if (Same(a[i], b[i])) continue;
    const double usage =
        std::isfinite(a[i]) && std::isfinite(b[i])
            ? std::abs(a[i] - b[i]) / (tolerance.atol + (tolerance.rtol * std::abs(b[i])))
            : kInfinity;
    if (usage > result.usage) result = {usage, ElementAt(i, got, expected)};
  }
  return result;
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
  squares += static_cast<long double>(value) * value;
  largest = std::max(largest, std::abs(value));
}

double PooledErrors::Norms::l2() const { return static_cast<double>(std::sqrt(squares)); }

double PooledErrors::Relative(const Norms& error) const { return Share(error.l2(), exact_.l2()); }

void PooledErrors::Add(const Tensor& candidate, const Tensor& reference, const Tensor& exact) {
  RequireComparable(candidate, exact);
  if (!IsFloat(exact.dtype())) {
    if (!wrong_) wrong_ = FirstWrongInteger(candidate, exact, reference);
    return;
  }
  unit_roundoff_ = candidate.dtype() == DType::kF32 ? 0x1p-23 : 0x1p-52;
  const std::array wide = {candidate.ConvertedTo(DType::kF64), reference.ConvertedTo(DType::kF64),
                           exact.ConvertedTo(DType::kF64)};
  const std::span got = wide[0].values<double>();
  const std::span rounded = wide[1].values<double>();
  const std::span truth = wide[2].values<double>();
  for (int64_t i = 0; i < exact.size(); ++i) {
    // float32 overflows where float64 does not, so either reference may be matched.
    if (!std::isfinite(got[i]) || !std::isfinite(truth[i])) {
      const bool matches = Same(got[i], truth[i]) || Same(got[i], rounded[i]);
      if (!matches && !wrong_) wrong_ = ElementAt(i, candidate, exact);
      continue;
    }
    if (std::abs(got[i] - truth[i]) > candidate_.largest) worst_ = ElementAt(i, candidate, exact);
    candidate_.Add(got[i] - truth[i]);
    if (std::isfinite(rounded[i])) reference_.Add(rounded[i] - truth[i]);
    exact_.Add(truth[i]);
    ++count_;
  }
}

Comparison PooledErrors::Judge() const {
  if (wrong_) return {kInfinity, wrong_};
  // An error in one channel can hide in L2, hence the maximum norm too. The floors serve where the
  // reference happens to be exact.
  constexpr double kMaximumNormFactor = 32;
  const double l2_factor = count_ >= kEnoughValues ? 8 : kMaximumNormFactor;
  const double l2_bound = l2_factor * std::max(reference_.l2(), unit_roundoff_ * exact_.l2());
  const double largest_bound =
      kMaximumNormFactor * std::max(reference_.largest, unit_roundoff_ * exact_.largest);
  return {std::max(Share(candidate_.l2(), l2_bound), Share(candidate_.largest, largest_bound)),
          worst_};
}

}  // namespace netparity
