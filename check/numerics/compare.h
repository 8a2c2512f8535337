// Measures how far a result is from the reference's.
#pragma once

#include <cmath>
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
  // The two sides of that share, in the maximum norm unless `in_l2`. Both are 0 for a wrong
  // integer, NaN or infinity.
  double error = 0;
  double bound = 0;
  bool in_l2 = false;

  bool agrees() const { return usage <= 1; }
  void Merge(const Comparison& other);
};

// The shapes must be equal. The floating-point types may differ.
Comparison CompareAllClose(const Tensor& got, const Tensor& expected, Tolerance tolerance = {});

// Describes the first output that is missing, misshapen or not close. None if all agree.
std::optional<std::string> FindDifference(const NamedTensors& got, const NamedTensors& expected,
                                          Tolerance tolerance = {});

// A value beyond 1e30 is taken for a mask: it is compared on its own, so that it does not drown the
// rest.
inline bool IsOrdinary(double value) { return std::abs(value) < 1e30; }

// The magnitude of the largest ordinary value.
double LargestValue(const Tensor& tensor);
// Over the elements that are finite in both.
double LargestDifference(const Tensor& a, const Tensor& b);
// Allows every element the same error. Integers, NaN and infinities must be equal.
Comparison CompareWithin(const Tensor& got, const Tensor& expected, double bound);

inline double UnitRoundoff(DType dtype) { return dtype == DType::kF32 ? 0x1p-23 : 0x1p-52; }

// The automatic bound follows the reference's own error, so beyond this relative error it would
// excuse real faults.
inline constexpr double kChaotic = 1e-3;

// Below this many values, the ratio of two errors is itself noisy.
inline constexpr int64_t kEnoughValues = 1000;

// The errors of a candidate and of the float32 reference, both against the float64 reference,
// pooled over runs. The reference's own error shows how much rounding there is to expect, so the
// bound needs no tolerance.
class PooledErrors {
 public:
  // Each of `plausible` is another result that correct rounding could have given. Their errors
  // count as the reference's own. An element on which they disagree widely is undecided, and is
  // left out.
  void Add(const Tensor& candidate, const Tensor& reference, const Tensor& exact,
           const Tensors& plausible = {});

  // In L2, as a share of the exact values' norm.
  double relative_error() const { return Relative(candidate_); }
  double reference_relative_error() const { return Relative(reference_); }
  double largest_error() const { return candidate_.largest; }
  double undecided_share() const;
  // Whether the reference is far off in some element, which makes the bound wide for all.
  bool has_outlier() const { return reference_.largest > kChaotic * exact_.largest; }

  // The candidate may have `l2_factor` times the reference's error in L2.
  Comparison Judge(double l2_factor = 8) const;

 private:
  struct Norms {
    double squares = 0;
    double largest = 0;

    void Add(double value);
    double l2() const;
  };

  void AddIntegers(const Tensor& candidate, const Tensor& reference, const Tensor& exact,
                   const Tensors& plausible);
  double Relative(const Norms& error) const;

  Norms candidate_;
  Norms reference_;
  Norms exact_;
  int64_t count_ = 0;
  int64_t undecided_ = 0;
  double unit_roundoff_ = 0;
  std::optional<Element> worst_;
  // A wrong integer, NaN or infinity, which no bound excuses.
  std::optional<Element> wrong_;
};

}  // namespace netparity
