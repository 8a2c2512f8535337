#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/ops/elementwise.h"

namespace netparity {

// Elementwise steps in one pass over memory. The operands broadcast, and every result has their
// common shape. Values are numbered: first the operands, then the steps.
struct Formula {
  static constexpr std::string_view kName = "Formula";
  PostOps steps;
  // What the steps read, one after another: one value for a Unary, and two for a Binary.
  Ints reads;
  Ints results;

  // Whether the operator may be a step.
  static bool Accepts(const PostOps::Step& step);

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  Values Decompose(Builder& b, const Values& operands) const;
  bool operator==(const Formula&) const = default;

  // Gives the results, with `apply(step, its operands)` computing each step.
  template <typename T, typename Apply>
  std::vector<T> Evaluate(std::vector<T> values, const Apply& apply) const {
    auto read = reads.begin();
    for (const PostOps::Step& step : steps.steps) {
      std::vector<T> operands;
      operands.reserve(2);
      operands.push_back(values[*read++]);
      if (std::holds_alternative<Binary>(step)) operands.push_back(values[*read++]);
      values.push_back(apply(step, operands));
    }
    std::vector<T> chosen;
    for (const int64_t result : results) chosen.push_back(values[result]);
    return chosen;
  }
};

}  // namespace netparity
