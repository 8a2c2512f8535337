#include "check/strength/conditional_bugs.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <unordered_map>

#include "check/numerics/compare.h"
#include "check/search/inputs/bounds.h"
#include "graph/analysis/cost.h"
#include "graph/analysis/extract.h"
#include "graph/support/random.h"

namespace netparity {
namespace {

using Bugs = std::vector<Bug>;

bool HasTop(const Unary& op) { return op.kind == UnaryKind::kClip && IsOrdinary(op.beta); }

// Relu6 as Relu, alone or as a post-op.
std::optional<Bug> DroppedTop(const Node& node) {
  Op op = node.op();
  Unary* clip = std::get_if<Unary>(&op);
  if (PostOps* post_ops = PostOpsOf(op)) {
    for (PostOps::Step& step : post_ops->steps) {
      if (auto* unary = std::get_if<Unary>(&step); unary != nullptr && HasTop(*unary)) clip = unary;
    }
  }
  if (clip == nullptr || !HasTop(*clip)) return std::nullopt;
  *clip =
      clip->alpha == 0 ? Unary{UnaryKind::kRelu} : Unary{UnaryKind::kClip, clip->alpha, INFINITY};
  return Edited("dropped clamp",
                [op](Builder& /*b*/, Op& edited, Values& /*operands*/) { edited = op; });
}

void AddClampBugs(const Node& node, search::Bounds& bounds, Bugs& bugs) {
  if (node.Is<Unary>() && HasTop(node.As<Unary>()) &&
      bounds.Of(node.input(0)).high > node.As<Unary>().beta)
    bugs.push_back(DroppedTop(node).value());
  const bool is_floor = node.op() == Op(Binary{BinaryKind::kMax});
  if (node.output().dtype() == DType::kBool ||
      (!is_floor && node.op() != Op(Binary{BinaryKind::kMin})))
    return;
  for (size_t kept = 0; kept < 2; ++kept) {
    if (!node.input(1 - kept).is_constant() || node.input(kept).type() != node.output().type())
      continue;
    const ValueRange limit = bounds.Of(node.input(1 - kept));
    const ValueRange x = bounds.Of(node.input(kept));
    if (is_floor ? x.low < limit.high : x.high > limit.low)
      bugs.push_back(Dropped(is_floor ? "guard" : "clamp", kept));
  }
}

void AddComparisonBugs(const Node& node, Bugs& bugs) {
  if (node.Is<Select>() && node.input(0).producer().op() == Op(Compare{CompareKind::kEqual}) &&
      IsFloat(node.input(0).producer().input(0).dtype()) &&
      node.input(2).type() == node.output().type())
    bugs.push_back(Dropped("guard", 2));
  const bool is_strict = node.op() == Op(Compare{CompareKind::kLess});
  if (!is_strict && node.op() != Op(Compare{CompareKind::kLessOrEqual})) return;
  bugs.push_back(Edited("strict comparison", [=](Builder& /*b*/, Op& op, Values& /*operands*/) {
    op = Compare{is_strict ? CompareKind::kLessOrEqual : CompareKind::kLess};
  }));
}

void AddMaskBugs(const Node& node, const search::Domains& domains, Bugs& bugs) {
  for (size_t index = 0; index < node.inputs().size(); ++index) {
    const Value mask = node.input(index);
    const auto domain = mask.producer().Is<Input>() ? domains.find(mask.name()) : domains.end();
    if (domain == domains.end() || domain->second.role != search::Role::kMask ||
        domain->second.range.low != 0 || mask.rank() == 0)
      continue;
    bugs.push_back(
        Edited("mask taken for a length", [index](Builder& b, Op& /*op*/, Values& operands) {
          const Value given = operands[index];
          const int64_t length = given.shape().back();
          const Value count = b.Emit(Reduce{ReduceKind::kSum, {given.rank() - 1}},
                                     {b.Converted(given, DType::kI64)});
          const Value places = b.Literal(Tensor::Of({length}, Iota(length)));
          operands[index] =
              b.Converted(b.Emit(Compare{CompareKind::kLess}, {places, count}), given.dtype());
        }));
  }
}

void AddRowBugs(const Node& node, Random& random, Bugs& bugs) {
  constexpr int kRows = 4;
  if (node.op() != Op(Gather{0}) || !node.input(0).producer().Is<Constant>() ||
      node.input(0).dtype() != DType::kF32)
    return;
  const Tensor table = node.input(0).producer().As<Constant>().value;
  const int64_t width = ElementCount(table.shape(), 1, table.type().rank());
  for (int i = 0; i < std::min<int64_t>(kRows, table.shape()[0] / 2); ++i) {
    const auto start = static_cast<int64_t>(random.Word() % table.shape()[0]) * width;
    if (std::ranges::count(table.values<float>().subspan(start, width), 0.0F) == width) continue;
    bugs.push_back(Edited("wrong row of a table", [=](Builder& b, Op& /*op*/, Values& operands) {
      Tensor wrong = table.Clone();
      std::ranges::fill(wrong.mutable_values<float>().subspan(start, width), 0);
      operands[0] = b.Literal(wrong);
    }));
  }
}

// The node is right at the size that was traced, and beyond it repeats its last result.
void AddSizeBugs(const Node& node, const Node& larger, Bugs& bugs) {
  const Value result = node.output();
  if (IsDataMovement(node.op()) || !IsFloat(result.dtype()) || node.output_count() > 1 ||
      larger.output().rank() != result.rank())
    return;
  for (int64_t axis = 0; axis < result.rank(); ++axis) {
    const int64_t traced = result.shape()[axis];
    if (traced == 0 || larger.output().shape()[axis] <= traced) continue;
    bugs.push_back({"frozen size", [=](Builder& b, const Node& same) {
                      Ints places = Iota(same.output().shape().at(axis));
                      for (int64_t& place : places) place = std::min(place, traced - 1);
                      return Values{b.Emit(Gather{axis},
                                           {b.Emit(same.op(), same.inputs()),
                                            b.Literal(Tensor::Of({std::ssize(places)}, places))})};
                    }});
  }
}

}  // namespace

std::vector<ConditionalBug> ConditionalBugs(const Graph& model, const Graph& larger,
                                            const Graph& rewritten, const search::Domains& domains,
                                            uint64_t seed) {
  std::vector<ConditionalBug> found;
  // With every input given, no other is ever tried.
  if (domains.empty()) return found;
  search::Bounds bounds([&](Value input) {
    return domains.contains(input.name()) ? domains.at(input.name()).range
                                          : ValueRange{-INFINITY, INFINITY};
  });
  std::unordered_map<std::string, const Node*> in_larger;
  for (const Node* node : ComputedNodes(larger)) in_larger.emplace(node->name(), node);
  Random random(seed, /*stream=*/0xC0B);
  std::vector<std::string> clamps;
  for (const Node* node : ComputedNodes(model)) {
    Bugs bugs;
    AddClampBugs(*node, bounds, bugs);
    if (!bugs.empty()) clamps.push_back(node->sources().back());
    AddComparisonBugs(*node, bugs);
    AddMaskBugs(*node, domains, bugs);
    AddRowBugs(*node, random, bugs);
    if (in_larger.contains(node->name())) AddSizeBugs(*node, *in_larger.at(node->name()), bugs);
    for (Bug& bug : bugs) found.push_back({Culprit::kPass, node, std::move(bug)});
  }
  for (const Node* node : ComputedNodes(rewritten)) {
    const std::optional<Bug> bug = DroppedTop(*node);
    if (bug && std::ranges::find_first_of(clamps, node->sources()) != clamps.end())
      found.push_back({Culprit::kKernel, node, *bug});
  }
  return found;
}

}  // namespace netparity
