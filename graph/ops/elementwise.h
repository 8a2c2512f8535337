// Operators that compute each element on its own.
#pragma once

#include <array>

#include "graph/ops/common.h"

namespace netparity {

enum class UnaryKind : std::uint8_t {
  kRelu,
  kLeakyRelu,  // x < 0 ? alpha * x : x
  kClip,       // min(max(x, alpha), beta)
  kSigmoid,
  kTanh,
  kElu,  // x < 0 ? alpha * (exp(x) - 1) : x
  kGelu,
  kGeluTanh,
  kHardSigmoid,  // alpha * x + beta, clipped to [0, 1]
  kHardSwish,
  kSilu,  // x * sigmoid(x)
  kSoftplus,
  kAbs,
  kNeg,
  kSqrt,
  kExp,
  kLog,
  kErf,
  kFloor,
  kCeil,
};

constexpr auto EnumNames(UnaryKind /*unused*/) {
  return std::to_array<std::string_view>(
      {"relu",      "leaky_relu",   "clip",       "sigmoid", "tanh",     "elu", "gelu",
       "gelu_tanh", "hard_sigmoid", "hard_swish", "silu",    "softplus", "abs", "neg",
       "sqrt",      "exp",          "log",        "erf",     "floor",    "ceil"});
}

struct Unary {
  static constexpr std::string_view kName = "Unary";
  UnaryKind kind = UnaryKind::kRelu;
  float alpha = 0;
  float beta = 0;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  // Whether it belongs after a layer. Every activation maps finite values to finite values.
  bool IsActivation() const;
  bool operator==(const Unary&) const = default;
};

enum class BinaryKind : std::uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kPow,
  kMax,   // Of booleans, "or".
  kMin,   // Of booleans, "and".
  kMod,   // With the sign of the divisor.
  kFmod,  // With the sign of the dividend.
  kGate,  // b <= 0 ? 0 : a, which is the gradient of a relu.
};

constexpr auto EnumNames(BinaryKind /*unused*/) {
  return std::to_array<std::string_view>(
      {"add", "sub", "mul", "div", "pow", "max", "min", "mod", "fmod", "gate"});
}

// Broadcasts as NumPy does. Integer division truncates.
struct Binary {
  static constexpr std::string_view kName = "Binary";
  BinaryKind kind = BinaryKind::kAdd;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Binary&) const = default;
};

enum class CompareKind : std::uint8_t { kEqual, kNotEqual, kLess, kLessOrEqual };

constexpr auto EnumNames(CompareKind /*unused*/) {
  return std::to_array<std::string_view>({"equal", "not_equal", "less", "less_or_equal"});
}

// Broadcasts, and gives booleans.
struct Compare {
  static constexpr std::string_view kName = "Compare";
  CompareKind kind = CompareKind::kEqual;

  void Fields(FieldVisitor& visit);
  static Types Infer(TypeSpan operands);
  bool operator==(const Compare&) const = default;
};

// (condition, a, b) -> condition ? a : b. All three broadcast.
struct Select {
  static constexpr std::string_view kName = "Select";

  void Fields(FieldVisitor& /*visit*/) {}
  static Types Infer(TypeSpan operands);
  bool operator==(const Select&) const = default;
};

// Converts as C++ does.
struct Cast {
  static constexpr std::string_view kName = "Cast";
  DType to = DType::kF32;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Cast&) const = default;
};

// Elementwise steps that a layer applies to its result, in order, before storing it. Each Binary
// takes the result on its left and the node's next extra operand on its right.
struct PostOps {
  using Step = std::variant<Unary, Binary>;
  std::vector<Step> steps;

  size_t operand_count() const;
  // Checks that the steps keep the type of `result`.
  void Check(const TensorType& result, TypeSpan extra_operands) const;
  bool operator==(const PostOps&) const = default;
};

// (x, seed) -> (y, mask). Zeroes each element with probability `ratio` and scales up the rest.
// The mask depends only on the seed (an i64 scalar) and `stream`, so all backends drop alike.
struct Dropout {
  static constexpr std::string_view kName = "Dropout";
  float ratio = 0.5F;
  int64_t stream = 0;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  // Sets the elements of a row-major mask that are kept.
  void FillMask(int64_t seed, std::span<bool> mask) const;
  bool operator==(const Dropout&) const = default;
};

}  // namespace netparity
