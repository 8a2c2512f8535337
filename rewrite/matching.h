// For passes that recognise a formula, however the file has bracketed it.
#pragma once

#include <array>
#include <optional>

#include "graph/analysis/extract.h"

namespace netparity {

bool Is(Value value, BinaryKind kind);
bool Is(Value value, UnaryKind kind);

// The one element of a floating-point constant, of any rank.
std::optional<double> ScalarOf(Value value);

// Whether a file's float32 constant stands for that number.
bool IsRounded(double constant, double number);

// A value as a scalar times a product of other values.
struct Product {
  double coefficient = 1;
  Values factors;
  // The constants that make up the coefficient.
  Values multipliers;
  Values divisors;
  // The multiplications and divisions.
  Nodes nodes;
};
// Goes at most a few nodes deep, and only through values that nothing else uses, `value` aside.
Product Factorize(Value value);
// The same, but it takes nothing apart except to take a scalar from it.
Product WithoutScalars(Value value);

// Whether a multiplication by a scalar is all that reads the value, which is then no whole product.
bool IsScaledFurther(Value value);

// A value as a polynomial of degree 3 at most in `x`, lowest power first.
struct Polynomial {
  std::array<double, 4> coefficients = {};
  Nodes nodes;

  bool IsRounded(const std::array<double, 4>& numbers) const;
};
std::optional<Polynomial> AsPolynomial(Value value, Value x);

// Each node once, oldest first.
Nodes Merged(std::initializer_list<Nodes> lists);

// Whether anything outside the nodes uses more of them than their one result.
bool LeaksInnerValue(const Nodes& nodes);

}  // namespace netparity
