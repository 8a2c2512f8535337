#include "check/search/inputs/uses.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_set>

#include "check/search/inputs/bounds.h"
#include "graph/analysis/cost.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

bool IsIndexOf(const Node& node, size_t operand) {
  return IsOneOf<Gather, GatherElements, GatherNd>(node.op()) && operand == 1;
}

bool KeepsValues(const Use& use) {
  const Node& node = *use.node;
  if (node.Is<Cast>()) return node.output().dtype() != DType::kBool;
  return node.Is<Confine>() || (IsDataMovement(node.op()) && !IsIndexOf(node, use.operand));
}

// The uses of `start`, and in place of those that `passes`, the uses of their results.
std::vector<Use> UsesThrough(Value start, const std::function<bool(const Use&)>& passes) {
  std::vector<Use> uses;
  std::unordered_set<const Node*> seen;
  for (Values pending = {start}; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    for (const Node* reader : value.readers()) {
      const auto operand = std::ranges::find(reader->inputs(), value) - reader->inputs().begin();
      const Use use = {reader, static_cast<size_t>(operand)};
      if (!passes(use)) {
        uses.push_back(use);
      } else if (seen.insert(reader).second) {
        pending.push_back(reader->output());
      }
    }
  }
  return uses;
}

// Those that stay inside what they index, with the input in that range and all others at 0.
Nodes ValidGathers(Nodes gathers, Value input, ValueRange range) {
  Bounds bounds([&](Value other) { return other == input ? range : ValueRange{0, 0}; });
  std::erase_if(gathers, [&](const Node* gather) {
    const ValueRange index = bounds.Of(gather->input(1));
    return index.low < 0 ||
           index.high >= static_cast<double>(std::ranges::min(IndexedExtents(*gather)));
  });
  return gathers;
}

// The value furthest from `good` towards `far` for which it still holds.
double Furthest(double good, double far, bool is_whole, const std::function<bool(double)>& holds) {
  if (holds(far)) return far;
  // Rounding must not carry a real value over the end.
  constexpr double kMargin = 1e-3;
  const double start = good;
  while (std::abs(far - good) > (is_whole ? 1 : kMargin)) {
    const double middle = is_whole ? std::trunc((good + far) / 2) : (good + far) / 2;
    (holds(middle) ? good : far) = middle;
  }
  return is_whole ? good : good + ((start - good) * 1e-6);
}

}  // namespace

std::optional<Tensor> Use::OtherConstant() const {
  if (node->inputs().size() != 2 || !node->input(1 - operand).is_constant()) return std::nullopt;
  return EvaluateConstant(node->input(1 - operand));
}

std::vector<Use> UsesOf(Value input) { return UsesThrough(input, KeepsValues); }

std::optional<Indexing> IndexingOf(Value input) {
  const auto is_arithmetic = [](const Use& use) {
    return KeepsValues(use) || IsOneOf<Unary, Binary, Select>(use.node->op());
  };
  Nodes gathers;
  for (const auto& [node, operand] : UsesThrough(input, is_arithmetic)) {
    if (IsIndexOf(*node, operand) && node->input(1).type().element_count() > 0)
      gathers.push_back(node);
  }
  // An index may be a length less one, or count from 1.
  double start = 0;
  Nodes valid;
  for (const double value : {0, 1, 2}) {
    const Nodes here = ValidGathers(gathers, input, {value, value});
    if (here.size() > valid.size()) std::tie(start, valid) = std::pair(value, here);
  }
  constexpr double kFar = 0x1p40;
  const auto holds = [&](double end) {
    const ValueRange range = {std::min(start, end), std::max(start, end)};
    return ValidGathers(valid, input, range).size() == valid.size();
  };
  const bool is_whole = !IsFloat(input.dtype());
  const ValueRange range = {Furthest(start, -kFar, is_whole, holds),
                            Furthest(start, kFar, is_whole, holds)};
  if (range.low == -kFar && range.high == kFar) return std::nullopt;
  return Indexing{range, std::ranges::none_of(valid, [](const Node* gather) {
                    return gather->input(0).is_constant();
                  })};
}

bool BecomesBias(Value input) {
  const auto is_scalar = [](const Use& use, BinaryKind kind, double low, double high) {
    if (use.node->op() != Op(Binary{kind})) return false;
    const std::optional<Tensor> other = use.OtherConstant();
    return other && other->size() == 1 && low <= std::abs(other->At(0)) &&
           std::abs(other->At(0)) <= high;
  };
  const auto hides = [&](const Use& use) {
    return is_scalar(use, BinaryKind::kMul, 1e4, INFINITY);
  };
  return std::ranges::any_of(UsesOf(input), [&](const Use& use) {
    return is_scalar(use, BinaryKind::kSub, 1, 1) &&
           std::ranges::any_of(UsesOf(use.node->output()), hides);
  });
}

}  // namespace netparity::search
