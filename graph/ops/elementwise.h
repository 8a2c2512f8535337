// Operators that compute each element on its own.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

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
  kRound,  // Ties go to the even number.
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
};

// What the passes, the check and the search know of a function.
struct UnaryTraits {
  enum class Form : std::uint8_t {
    kPiecewise,  // It gives its operand, or a constant or the opposite, and so never rounds.
    kSmooth,     // Monotonic on either side of 0.
    kGated,      // x times a factor that rises from 0 to 1.
    kSteps,      // It jumps wherever x less `edge` is whole.
    kWave,       // From -1 to 1.
    kUnbounded,  // Near any operand.
  };

  std::string_view name;
  Form form;
  // Whether it belongs after a layer.
  bool is_activation = false;
  // Whether every finite operand gives a finite result.
  bool keeps_finite = true;
  // The magnitude that its error is a rounding of, where that is not its result: a sigmoid may be
  // off by a rounding of 1 however small it is.
  double error_scale = 0;
  // Outside these it gives NaN.
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  double edge = 0;
};

// In the order of the enumeration.
inline constexpr auto kUnaryTraits = [] {
  using enum UnaryTraits::Form;
  return std::to_array<UnaryTraits>({
      {.name = "relu", .form = kPiecewise, .is_activation = true},
      {.name = "leaky_relu", .form = kSmooth, .is_activation = true},
      {.name = "clip", .form = kPiecewise, .is_activation = true},
      {.name = "sigmoid", .form = kSmooth, .is_activation = true, .error_scale = 1},
      {.name = "tanh", .form = kSmooth, .is_activation = true},
      {.name = "elu", .form = kSmooth, .is_activation = true, .error_scale = 1},
      // A gate is off by a rounding of 1, and vanishes beyond -4.
      {.name = "gelu", .form = kGated, .is_activation = true, .error_scale = 4},
      {.name = "gelu_tanh", .form = kGated, .is_activation = true, .error_scale = 4},
      {.name = "hard_sigmoid", .form = kSmooth, .is_activation = true, .error_scale = 1},
      {.name = "hard_swish", .form = kGated, .is_activation = true, .error_scale = 4},
      {.name = "silu", .form = kGated, .is_activation = true, .error_scale = 4},
      {.name = "softplus", .form = kSmooth, .is_activation = true, .error_scale = 1},
      {.name = "abs", .form = kPiecewise},
      {.name = "neg", .form = kPiecewise},
      {.name = "sqrt", .form = kSmooth, .keeps_finite = false, .least = 0},
      {.name = "exp", .form = kSmooth, .keeps_finite = false},
      {.name = "log", .form = kSmooth, .keeps_finite = false, .error_scale = 1, .least = 0},
      {.name = "erf", .form = kSmooth, .error_scale = 1},
      {.name = "floor", .form = kSteps},
      {.name = "ceil", .form = kSteps},
      {.name = "round", .form = kSteps, .edge = 0.5},
      {.name = "sin", .form = kWave, .error_scale = 1},
      {.name = "cos", .form = kWave, .error_scale = 1},
      {.name = "tan", .form = kUnbounded},
      {.name = "asin", .form = kSmooth, .keeps_finite = false, .least = -1, .most = 1},
      {.name = "acos", .form = kSmooth, .keeps_finite = false, .least = -1, .most = 1},
      {.name = "atan", .form = kSmooth},
      {.name = "sinh", .form = kSmooth, .keeps_finite = false},
      {.name = "cosh", .form = kSmooth, .keeps_finite = false},
      {.name = "asinh", .form = kSmooth},
      {.name = "acosh", .form = kSmooth, .keeps_finite = false, .least = 1},
      {.name = "atanh", .form = kSmooth, .keeps_finite = false, .least = -1, .most = 1},
  });
}();

constexpr auto EnumNames(UnaryKind /*unused*/) {
  std::array<std::string_view, kUnaryTraits.size()> names;
  std::ranges::transform(kUnaryTraits, names.begin(), &UnaryTraits::name);
  return names;
}

struct Unary {
  static constexpr std::string_view kName = "Unary";
  UnaryKind kind = UnaryKind::kRelu;
  float alpha = 0;
  float beta = 0;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  const UnaryTraits& traits() const { return kUnaryTraits.at(static_cast<size_t>(kind)); }
  bool IsActivation() const { return traits().is_activation; }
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
  // Of integers' bits. A shift brings in zeros, and one by more than the width leaves nothing else.
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
};

constexpr auto EnumNames(BinaryKind /*unused*/) {
  return std::to_array<std::string_view>({"add", "sub", "mul", "div", "pow", "max", "min", "mod",
                                          "fmod", "gate", "and", "or", "xor", "shift_left",
                                          "shift_right"});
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

// Gives the values that a narrow type has, still in the operand's own type. Floats are rounded, and
// integers wrap around.
struct Confine {
  static constexpr std::string_view kName = "Confine";
  DType to = DType::kF16;
  // Whether a float past the type's range becomes its last finite value.
  bool saturates = false;
  // Whether this is only the rounding of narrow arithmetic, and nothing that the model means to do.
  // In float64 it then changes nothing, as there is no rounding to float32 there either.
  bool is_noise = false;
  // Whether it rounds nothing, and only makes infinite what is past the type's range. A mask, which
  // is beyond 1e30, stays as it is.
  bool only_overflows = false;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Confine&) const = default;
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
