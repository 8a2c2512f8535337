#include "rewrite/gradients/tape.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "graph/error.h"

namespace netparity {
namespace {

using Slices = std::vector<std::pair<Slice, Value>>;

Value Joined(Builder& b, const Values& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : b.Emit(Concat{axis}, parts);
}

// None unless the slices lie side by side along one axis, and cover it.
std::optional<Value> Tiled(Builder& b, Slices slices, const Shape& shape) {
  const int64_t axis = std::ranges::mismatch(shape, slices[0].first.shape).in1 - shape.begin();
  if (axis == std::ssize(shape)) return std::nullopt;
  std::ranges::sort(slices, {}, [&](const auto& entry) { return entry.first.starts[axis]; });
  Slice next = WholeSlice(shape);
  Values parts;
  for (const auto& [slice, gradient] : slices) {
    next.shape[axis] = slice.shape[axis];
    if (slice != next) return std::nullopt;
    next.starts[axis] += slice.shape[axis];
    parts.push_back(gradient);
  }
  return next.starts[axis] == shape[axis] ? std::optional(Joined(b, parts, axis)) : std::nullopt;
}

Value Unsliced(Builder& b, const Slice& slice, Value gradient, const Shape& shape) {
  Pad pad = {slice.starts, shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t step = slice.shape[axis] > 1 ? slice.steps[axis] : 1;
    if (std::abs(step) != 1) FailUnsupported("a slice with steps has no gradient here");
    if (step < 0) {
      gradient = b.Reversed(gradient, static_cast<int64_t>(axis));
      pad.before[axis] -= slice.shape[axis] - 1;
    }
    pad.after[axis] -= pad.before[axis] + slice.shape[axis];
  }
  return b.Emit(pad, {gradient, b.ScalarLike(gradient, 0)});
}

}  // namespace

Tape::Tape(const Graph& graph, const Values& wanted) : is_needed_(graph.value_id_limit()) {
  for (const Value value : wanted) is_needed_[value.id()] = true;
  for (const Node& node : graph.nodes()) {
    if (std::ranges::none_of(node.inputs(), [&](Value input) { return Needs(input); })) continue;
    for (const Value output : node.outputs()) is_needed_[output.id()] = IsFloat(output.dtype());
  }
}

void Tape::Add(Value value, const std::function<Value()>& make) {
  if (Needs(value)) terms_[value.id()].whole.push_back(make());
}

void Tape::AddSlice(Value value, const Slice& slice, Value gradient) {
  if (Needs(value) && gradient.type().element_count() > 0)
    terms_[value.id()].slices.emplace_back(slice, gradient);
}

void Tape::AddProduct(Value value, Value left, Value right) {
  if (!Needs(value)) return;
  terms_[value.id()].lefts.push_back(left);
  terms_[value.id()].rights.push_back(right);
}

std::optional<Value> Tape::Total(Builder& b, Value value) {
  auto entry = terms_.extract(value.id());
  if (!entry) return std::nullopt;
  auto& [whole, slices, lefts, rights] = entry.mapped();
  if (!lefts.empty())
    whole.push_back(
        b.Emit(MatMul{.transpose_a = true}, {Joined(b, lefts, 0), Joined(b, rights, 0)}));
  if (const std::optional<Value> tiled =
          slices.empty() ? std::nullopt : Tiled(b, slices, value.shape())) {
    whole.push_back(*tiled);
  } else {
    for (const auto& [slice, gradient] : slices)
      whole.push_back(Unsliced(b, slice, gradient, value.shape()));
  }
  Value total = whole[0];
  for (const Value term : std::span(whole).subspan(1)) total = b.Add(total, term);
  return total;
}

}  // namespace netparity
