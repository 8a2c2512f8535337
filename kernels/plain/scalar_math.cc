#include "kernels/plain/scalar_math.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/error.h"

namespace netparity::plain {
namespace {

template <typename T>
T GeluTanh(T x) {
  const T scale = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  return x / 2 * (1 + std::tanh(scale * (x + (static_cast<T>(0.044715) * x * x * x))));
}

template <typename T>
T FlooredMod(T a, T b) {
  const T rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// A negative power is 0 unless the base is 1 or -1.
uint64_t Power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t power = 1;
  auto square = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, square *= square) {
    if ((bits & 1) != 0) power *= square;
  }
  return power;
}

int64_t Divide(BinaryKind kind, int64_t a, int64_t b, int64_t lowest) {
  Require(b != 0, "an integer is divided by zero");
  if (kind == BinaryKind::kDiv) {
    Require(a != lowest || b != -1, "an integer division overflows");
    return a / b;
  }
  const int64_t rest = b == -1 ? 0 : a % b;
  return kind == BinaryKind::kMod && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

}  // namespace

template <std::floating_point T>
T Apply(const Unary& op, T x) {
  switch (op.kind) {
    case UnaryKind::kRelu:
      return x < 0 ? 0 : x;
    case UnaryKind::kLeakyRelu:
      return x < 0 ? op.alpha * x : x;
    case UnaryKind::kClip:
      return std::clamp<T>(x, op.alpha, op.beta);
    case UnaryKind::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case UnaryKind::kTanh:
      return std::tanh(x);
    case UnaryKind::kElu:
      return x < 0 ? op.alpha * std::expm1(x) : x;
    case UnaryKind::kGelu:
      return x / 2 * std::erfc(-x / std::numbers::sqrt2_v<T>);
    case UnaryKind::kGeluTanh:
      return GeluTanh(x);
    case UnaryKind::kHardSigmoid:
      return std::clamp<T>((op.alpha * x) + op.beta, 0, 1);
    case UnaryKind::kHardSwish:
      return x * std::clamp<T>(x + 3, 0, 6) / 6;
    case UnaryKind::kSilu:
      return x * (1 / (1 + std::exp(-x)));
    case UnaryKind::kSoftplus:
      return std::max<T>(x, 0) + std::log1p(std::exp(-std::abs(x)));
    case UnaryKind::kAbs:
      return std::abs(x);
    case UnaryKind::kNeg:
      return -x;
    case UnaryKind::kSqrt:
      return std::sqrt(x);
    case UnaryKind::kExp:
      return std::exp(x);
    case UnaryKind::kLog:
      return std::log(x);
    case UnaryKind::kErf:
      return std::erf(x);
    case UnaryKind::kFloor:
      return std::floor(x);
    case UnaryKind::kCeil:
      return std::ceil(x);
    case UnaryKind::kRound:
      return std::nearbyint(x);
    case UnaryKind::kSin:
      return std::sin(x);
    case UnaryKind::kCos:
      return std::cos(x);
    case UnaryKind::kTan:
      return std::tan(x);
    case UnaryKind::kAsin:
      return std::asin(x);
    case UnaryKind::kAcos:
      return std::acos(x);
    case UnaryKind::kAtan:
      return std::atan(x);
    case UnaryKind::kSinh:
      return std::sinh(x);
    case UnaryKind::kCosh:
      return std::cosh(x);
    case UnaryKind::kAsinh:
      return std::asinh(x);
    case UnaryKind::kAcosh:
      return std::acosh(x);
    case UnaryKind::kAtanh:
      return std::atanh(x);
  }
  return NAN;
}

template <std::floating_point T>
T Apply(const Binary& op, T a, T b) {
  switch (op.kind) {
    case BinaryKind::kAdd:
      return a + b;
    case BinaryKind::kSub:
      return a - b;
    case BinaryKind::kMul:
      return a * b;
    case BinaryKind::kDiv:
      return a / b;
    case BinaryKind::kPow:
      return std::pow(a, b);
    case BinaryKind::kMax:
      return std::isnan(b) ? b : std::max(a, b);
    case BinaryKind::kMin:
      return std::isnan(b) ? b : std::min(a, b);
    case BinaryKind::kMod:
      return FlooredMod(a, b);
    case BinaryKind::kGate:
      return b <= 0 ? 0 : a;
    case BinaryKind::kFmod:
      return std::fmod(a, b);
    default:
      return NAN;  // The rest are for integers.
  }
}

template float Apply(const Unary& op, float x);
template double Apply(const Unary& op, double x);
template float Apply(const Binary& op, float a, float b);
template double Apply(const Binary& op, double a, double b);

int64_t ApplyToIntegers(BinaryKind kind, int64_t a, int64_t b, int64_t lowest) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  const uint64_t width = lowest == INT64_MIN ? 64 : 32;
  switch (kind) {
    case BinaryKind::kAdd:
      return static_cast<int64_t>(x + y);
    case BinaryKind::kSub:
      return static_cast<int64_t>(x - y);
    case BinaryKind::kMul:
      return static_cast<int64_t>(x * y);
    case BinaryKind::kPow:
      return static_cast<int64_t>(Power(a, b));
    case BinaryKind::kMax:
      return std::max(a, b);
    case BinaryKind::kMin:
      return std::min(a, b);
    case BinaryKind::kDiv:
    case BinaryKind::kMod:
    case BinaryKind::kFmod:
      return Divide(kind, a, b, lowest);
    case BinaryKind::kAnd:
      return a & b;
    case BinaryKind::kOr:
      return a | b;
    case BinaryKind::kXor:
      return a ^ b;
    case BinaryKind::kShiftLeft:
      return y < width ? static_cast<int64_t>(x << y) : 0;
    case BinaryKind::kShiftRight:
      return y < width ? static_cast<int64_t>((x & (UINT64_MAX >> (64 - width))) >> y) : 0;
    case BinaryKind::kGate:
      break;
  }
  return b <= 0 ? 0 : a;
}

bool KeepsFinite(const Unary& op) { return op.traits().keeps_finite; }

bool KeepsFinite(const Binary& op) {
  using enum BinaryKind;
  return op.kind != kDiv && op.kind != kPow && op.kind != kMod && op.kind != kFmod;
}

}  // namespace netparity::plain
