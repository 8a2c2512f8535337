#include "graph/ops/formula.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <variant>

#include "graph/builder.h"
#include "graph/error.h"

namespace netparity {

bool Formula::Accepts(const PostOps::Step& step) {
  if (const auto* binary = std::get_if<Binary>(&step)) {
    using enum BinaryKind;
    return std::ranges::count(std::array{kAdd, kSub, kMul, kDiv, kGate}, binary->kind) > 0;
  }
  using enum UnaryKind;
  constexpr std::array kKinds = {kRelu, kSigmoid, kTanh, kSilu, kNeg, kSqrt};
  return std::ranges::count(kKinds, std::get<Unary>(step).kind) > 0;
}

void Formula::Fields(FieldVisitor& visit) {
  visit("steps", steps);
  visit("reads", reads);
  visit("results", results);
}

Types Formula::Infer(TypeSpan operands) const {
  Require(!operands.empty() && !results.empty(),
          "takes at least one operand, and gives at least one result");
  RequireFloats(operands);
  Require(reads.size() == steps.steps.size() + steps.operand_count(),
          "its steps do not read {} values", reads.size());
  int64_t defined = std::ssize(operands);
  auto read = reads.begin();
  for (const PostOps::Step& step : steps.steps) {
    Require(Accepts(step), "step {} cannot be a part of a formula", defined);
    for (size_t i = 0; i <= step.index(); ++i, ++read)
      Require(0 <= *read && *read < defined, "step {} reads {}, which is not before it", defined,
              *read);
    ++defined;
  }
  for (const int64_t result : results) {
    Require(std::ssize(operands) <= result && result < defined &&
                std::ranges::count(results, result) == 1,
            "the result {} is no step, or is given twice", result);
  }
  const TensorType common = {operands[0].dtype, CommonShape(operands)};
  Types types = Evaluate(Types(operands.begin(), operands.end()),
                         [](const PostOps::Step& step, const Types& of) {
                           return std::visit([&](const auto& op) { return op.Infer(of)[0]; }, step);
                         });
  Require(types == Types(results.size(), common), "a result is smaller than {}", common);
  return types;
}

Values Formula::Decompose(Builder& b, const Values& operands) const {
  return Evaluate(operands, [&](const PostOps::Step& step, const Values& of) {
    return std::visit([&](const auto& op) { return b.Emit(op, of); }, step);
  });
}

}  // namespace netparity
