#include "kernels/plain/recipe.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "kernels/plain/evaluate.h"

namespace netparity::plain {

Recipe::Recipe(Value constant) {
  if (!constant.is_constant()) FailInternal("{} is not a constant", constant.name());
  // The number of each node's first result.
  absl::flat_hash_map<const Node*, int64_t> numbers;
  const auto number = [&](Value value) {
    return numbers.at(&value.producer()) + static_cast<int64_t>(value.index());
  };
  int64_t count = 0;
  for (std::vector pending = {&constant.producer()}; !pending.empty();) {
    const Node& node = *pending.back();
    const size_t waiting = pending.size();
    for (const Value input : node.inputs()) {
      if (!numbers.contains(&input.producer())) pending.push_back(&input.producer());
    }
    if (pending.size() > waiting) continue;
    pending.pop_back();
    if (!numbers.emplace(&node, count).second) continue;
    count += static_cast<int64_t>(node.output_count());
    if (node.Is<Constant>()) {
      ingredients_.push_back(node.As<Constant>().value);
      steps_.push_back({.op = Input{}, .shape = node.output().shape()});
    } else {
      Step& step = steps_.emplace_back(node.op(), Ints(), Describe(node), node.output().shape());
      for (const Value input : node.inputs()) step.operands.push_back(number(input));
    }
  }
  result_ = number(constant);
}

std::string Recipe::Text() const {
  std::string text = std::to_string(result_);
  for (const Step& step : steps_)
    text += step.operands.empty() ? ";" : ';' + PrintOp(step.op) + ToString(step.operands);
  return text;
}

Tensor Recipe::Follow(const Tensors& ingredients) const {
  Tensors values;
  auto next = ingredients.begin();
  for (const Step& step : steps_) {
    if (step.operands.empty()) {
      values.push_back(*next++);
      continue;
    }
    Tensors operands;
    for (const int64_t index : step.operands) operands.push_back(values[index]);
    // Moving one tensor's values loses nothing, so a transposed weight need not be widened.
    const bool is_exact = IsDataMovement(step.op) && operands.size() == 1;
    const Tensors results = WithContext(step.description, [&] {
      return is_exact ? Evaluate(step.op, operands) : EvaluateInFloat64(step.op, operands);
    });
    values.insert(values.end(), results.begin(), results.end());
  }
  return values[result_];
}

std::vector<bool> Recipe::RowWiseSteps() const {
  const auto is_simple = [](const Step& step) {
    return IsOneOf<Input, Reshape, Slice, Binary>(step.op);
  };
  // Each of those has one result, so steps and values have the same numbers.
  if (!std::ranges::all_of(steps_, is_simple) || steps_.back().shape.empty()) return {};
  const int64_t rows = steps_.back().shape[0];
  std::vector<bool> is_row_wise(steps_.size());
  std::vector<bool> is_whole(steps_.size());
  is_row_wise.back() = true;
  for (size_t i = steps_.size(); i-- > 0;) {
    const Step& step = steps_[i];
    const auto* slice = std::get_if<Slice>(&step.op);
    if (is_row_wise[i] && (is_whole[i] || step.shape.empty() || step.shape[0] != rows ||
                           (slice != nullptr && slice->steps[0] != 1)))
      return {};
    for (const int64_t operand : step.operands) {
      const bool broadcasts =
          IsOneOf<Binary>(step.op) && steps_[operand].shape.size() < step.shape.size();
      (is_row_wise[i] && !broadcasts ? is_row_wise : is_whole)[operand] = true;
    }
  }
  return is_row_wise;
}

Tensor Recipe::FollowRows(const Tensors& ingredients, int64_t first, int64_t count) const {
  const std::vector<bool> is_row_wise = RowWiseSteps();
  Recipe part = *this;
  Tensors rows;
  for (size_t i = 0; i < steps_.size(); ++i) {
    Op& op = part.steps_[i].op;
    if (IsOneOf<Input>(op)) rows.push_back(ingredients[rows.size()]);
    if (!is_row_wise.at(i)) continue;
    if (IsOneOf<Input>(op)) rows.back() = rows.back().Rows(first, count);
    if (auto* reshape = std::get_if<Reshape>(&op)) reshape->shape[0] = count;
    if (auto* slice = std::get_if<Slice>(&op)) slice->shape[0] = count;
  }
  return part.Follow(rows);
}

namespace {

Tensor Unrounded(Value value) {
  if (value.producer().Is<Constant>()) return value.producer().As<Constant>().value;
  const Recipe recipe(value);
  return recipe.Follow(recipe.ingredients());
}

}  // namespace

Tensor EvaluateConstant(Value value) { return Unrounded(value).ConvertedTo(value.dtype()); }

Tensor EvaluateConstantInFloat64(Value value) { return InFloat64(Unrounded(value)); }

}  // namespace netparity::plain
