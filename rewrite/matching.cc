#include "rewrite/matching.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/plain/recipe.h"

namespace netparity {
namespace {

constexpr int kMostDepth = 5;

Product TakeApart(Value root, bool splits_values) {
  Product product;
  std::vector<std::pair<Value, int>> pending = {{root, 0}};
  while (!pending.empty()) {
    const auto [value, depth] = pending.back();
    pending.pop_back();
    const Node& node = value.producer();
    const bool is_own = (value == root || value.use_count() == 1) && depth < kMostDepth;
    if (const std::optional<double> scalar = ScalarOf(value)) {
      product.coefficient *= *scalar;
      product.multipliers.push_back(value);
    } else if (is_own && Is(value, BinaryKind::kMul) &&
               (splits_values || std::ranges::any_of(node.inputs(), [](Value v) {
                  return ScalarOf(v).has_value();
                }))) {
      product.nodes.push_back(&node);
      pending.insert(pending.end(), {{node.input(1), depth + 1}, {node.input(0), depth + 1}});
    } else if (is_own && Is(value, BinaryKind::kDiv) && ScalarOf(node.input(1))) {
      product.nodes.push_back(&node);
      product.coefficient /= ScalarOf(node.input(1)).value();
      product.divisors.push_back(node.input(1));
      pending.emplace_back(node.input(0), depth + 1);
    } else {
      product.factors.push_back(value);
    }
  }
  return product;
}

using Coefficients = std::array<double, 4>;

std::optional<Coefficients> Times(const Coefficients& a, const Coefficients& b) {
  Coefficients result = {};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (i + j < result.size()) {
        result[i + j] += a[i] * b[j];
      } else if (a[i] * b[j] != 0) {
        return std::nullopt;
      }
    }
  }
  return result;
}

std::optional<Coefficients> Combine(BinaryKind kind, Coefficients a, const Coefficients& b) {
  const bool b_is_scalar = b == Coefficients{b[0]};
  if (kind == BinaryKind::kMul) return Times(a, b);
  if (kind == BinaryKind::kDiv && b_is_scalar) return Times(a, {1 / b[0]});
  if (kind == BinaryKind::kPow && b_is_scalar && (b[0] == 2 || b[0] == 3)) {
    const std::optional<Coefficients> square = Times(a, a);
    return square && b[0] == 3 ? Times(*square, a) : square;
  }
  if (kind != BinaryKind::kAdd) return std::nullopt;
  for (size_t i = 0; i < a.size(); ++i) a[i] += b[i];
  return a;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is capped.
std::optional<Coefficients> CoefficientsOf(Value value, Value x, int depth, Nodes& nodes) {
  if (value == x) return Coefficients{0, 1};
  if (const std::optional<double> scalar = ScalarOf(value)) return Coefficients{*scalar};
  const Node& node = value.producer();
  if (!node.Is<Binary>() || !node.is_computed() || depth > kMostDepth) return std::nullopt;
  nodes.push_back(&node);
  const std::optional<Coefficients> a = CoefficientsOf(node.input(0), x, depth + 1, nodes);
  const std::optional<Coefficients> b =
      a ? CoefficientsOf(node.input(1), x, depth + 1, nodes) : std::nullopt;
  return b ? Combine(node.As<Binary>().kind, a.value(), *b) : std::nullopt;
}

}  // namespace

bool Is(Value value, BinaryKind kind) {
  return value.producer().is_computed() && value.producer().op() == Op(Binary{kind});
}

bool Is(Value value, UnaryKind kind) {
  const Node& node = value.producer();
  return node.is_computed() && node.Is<Unary>() && node.As<Unary>().kind == kind;
}

std::optional<double> ScalarOf(Value value) {
  if (!value.is_constant() || !IsFloat(value.dtype()) || value.type().element_count() != 1)
    return std::nullopt;
  return plain::EvaluateConstantInFloat64(value).At(0);
}

bool IsRounded(double constant, double number) {
  // A coefficient may be the product of two rounded constants.
  return std::abs(constant - number) <= 0x1p-23 * std::abs(number);
}

Product Factorize(Value value) { return TakeApart(value, /*splits_values=*/true); }

Product WithoutScalars(Value value) { return TakeApart(value, /*splits_values=*/false); }

bool IsScaledFurther(Value value) {
  if (value.use_count() != 1 || value.readers().empty()) return false;
  return !WithoutScalars(value.readers()[0]->output()).nodes.empty();
}

bool Polynomial::IsRounded(const std::array<double, 4>& numbers) const {
  return std::ranges::equal(coefficients, numbers, netparity::IsRounded);
}

std::optional<Polynomial> AsPolynomial(Value value, Value x) {
  Nodes nodes;
  const std::optional<Coefficients> coefficients = CoefficientsOf(value, x, 0, nodes);
  if (!coefficients) return std::nullopt;
  return Polynomial{*coefficients, nodes};
}

Nodes Merged(std::initializer_list<Nodes> lists) {
  Nodes merged;
  for (const Nodes& list : lists) merged.insert(merged.end(), list.begin(), list.end());
  std::ranges::sort(merged, {}, [](const Node* node) { return node->output().id(); });
  merged.erase(std::ranges::unique(merged).begin(), merged.end());
  return merged;
}

bool LeaksInnerValue(const Nodes& nodes) { return ResultsOf(nodes).size() > 1; }

}  // namespace netparity
