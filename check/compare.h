// Measures how far a result is from the reference's.
#pragma once

#include <optional>
#include <string>

#include "graph/tensor.h"

namespace netparity {

// NumPy's allclose: |got - expected| <= atol + rtol * |expected|, with NaN equal to NaN and
// infinities equal by sign. Integers must be equal.
struct Tolerance {
  double atol = 1e-4;
  double rtol = 1e-4;
};

struct Element {
  Ints position;
  double got = 0;
  double expected = 0;
};

// "[0,3]: got 1.5, expected 2"
std::string format_as(const Element& element);

struct Comparison {
  // The largest error as a share of what is allowed for it. Above 1 is a mismatch.
  double usage = 0;
  // Where that is. None if there is no error at all.
  std::optional<Element> worst;

  bool agrees() const { return usage <= 1; }
  void Merge(const Comparison& other);
};

// The shapes must be equal. The floating-point types may differ.
Comparison CompareAllClose(const Tensor& got, const Tensor& expected, Tolerance tolerance = {});

// Describes the first output that is missing, misshapen or not close. None if all agree.
std::optional<std::string> FindDifference(const NamedTensors& got, const NamedTensors& expected,
                                          Tolerance tolerance = {});

// The errors of a candidate and of the float32 reference, both against the float64 reference,
// pooled over runs. The reference's own error shows how much rounding there is to expect, so the
// bound needs no tolerance.
class PooledErrors {
 public:
  void Add(const Tensor& candidate, const Tensor& reference, const Tensor& exact);

  // In L2, as a share of the exact values' norm.
  double relative_error() const { return Relative(candidate_); }
  double reference_relative_error() const { return Relative(reference_); }
  double largest_error() const { return candidate_.largest; }
  // Of the finite exact values.
  double largest_value() const { return exact_.largest; }

  Comparison Judge() const;

 private:
  struct Norms {
    long double squares = 0;
    double largest = 0;
    void Add(double value);
    double l2() const;
  };

  double Relative(const Norms& error) const;

  Norms candidate_;
  Norms reference_;
  Norms exact_;
  int64_t count_ = 0;
  double unit_roundoff_ = 0;
  std::optional<Element> worst_;
  // A wrong integer, NaN or infinity, which no bound excuses.
  std::optional<Element> wrong_;
};

// Below this many values, the ratio of two errors is itself noisy.
inline constexpr int64_t kEnoughValues = 1000;

}  // namespace netparity
