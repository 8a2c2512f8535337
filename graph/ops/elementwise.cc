#include "graph/ops/elementwise.h"

#include <algorithm>

#include "graph/error.h"
#include "graph/support/random.h"

namespace netparity {

void Unary::Fields(FieldVisitor& visit) {
  visit("kind", kind);
  visit("alpha", alpha);
  visit("beta", beta);
}

Types Unary::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  RequireFloats(operands);
  Require(kind != UnaryKind::kClip || alpha <= beta, "cannot clip to [{}, {}]", alpha, beta);
  return {operands[0]};
}

void Binary::Fields(FieldVisitor& visit) { visit("kind", kind); }

Types Binary::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 2);
  RequireOneDType(operands);
  Require(operands[0].dtype != DType::kBool || kind == BinaryKind::kMax || kind == BinaryKind::kMin,
          "cannot {} booleans", EnumName(kind));
  if (kind == BinaryKind::kGate) RequireFloats(operands);
  Require(kind < BinaryKind::kAnd || IsInteger(operands[0].dtype), "takes integers, got {}",
          operands[0]);
  return {{operands[0].dtype, CommonShape(operands)}};
}

void Compare::Fields(FieldVisitor& visit) { visit("kind", kind); }

Types Compare::Infer(TypeSpan operands) {
  RequireOperandCount(operands, 2);
  RequireOneDType(operands);
  return {{DType::kBool, CommonShape(operands)}};
}

Types Select::Infer(TypeSpan operands) {
  RequireOperandCount(operands, 3);
  Require(operands[0].dtype == DType::kBool, "the condition must be boolean, got {}", operands[0]);
  RequireOneDType(operands.subspan(1));
  return {{operands[1].dtype, CommonShape(operands)}};
}

void Cast::Fields(FieldVisitor& visit) { visit("to", to); }

Types Cast::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  return {{to, operands[0].shape}};
}

void Confine::Fields(FieldVisitor& visit) {
  visit("to", to);
  visit("saturates", saturates);
  visit("is_noise", is_noise);
  visit("only_overflows", only_overflows);
}

Types Confine::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 1);
  const DType dtype = operands[0].dtype;
  Require(IsNarrow(to) && (IsFloat(to) ? IsFloat(dtype) : dtype == WideType(to) && !only_overflows),
          "cannot confine {} to {}", operands[0], to);
  return {operands[0]};
}

size_t PostOps::operand_count() const {
  return std::ranges::count_if(
      steps, [](const Step& step) { return std::holds_alternative<Binary>(step); });
}

void PostOps::Check(const TensorType& result, TypeSpan extra_operands) const {
  size_t next = 0;
  for (const Step& step : steps) {
    Types operands = {result};
    if (std::holds_alternative<Binary>(step)) operands.push_back(extra_operands[next++]);
    const TensorType after =
        std::visit([&](const auto& op) { return op.Infer(operands)[0]; }, step);
    Require(after == result, "a post-op would turn {} into {}", result, after);
  }
}

void Dropout::Fields(FieldVisitor& visit) {
  visit("ratio", ratio);
  visit("stream", stream);
}

Types Dropout::Infer(TypeSpan operands) const {
  RequireOperandCount(operands, 2);
  RequireFloats(operands.first(1));
  Require(operands[1] == TensorType{DType::kI64, {}}, "the seed must be i64[], got {}",
          operands[1]);
  Require(0 <= ratio && ratio < 1, "the ratio must lie in [0, 1), got {}", ratio);
  return {operands[0], {DType::kBool, operands[0].shape}};
}

void Dropout::FillMask(int64_t seed, std::span<bool> mask) const {
  Random random(seed, stream);
  for (bool& kept : mask) kept = random.Uniform(0, 1) >= ratio;
}

}  // namespace netparity
