#include "check/search/aim/decisions.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "check/numerics/compare.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

using Decisions = std::vector<Decision>;
using enum Side;

// Beyond this, a float32 exponential is infinite or 0.
constexpr double kExpLimit = 104;

Decision Branch(const Node& node, double threshold) {
  return {&node, threshold, {kBelow, kAbove}, /*is_branch=*/true};
}

Decision Hazard(const Node& node, double threshold, std::vector<Side> sides, size_t operand = 0) {
  return {.node = &node, .threshold = threshold, .sides = std::move(sides), .operand = operand};
}

Decisions Rounding(const Node& node, double edge = 0) {
  return {{.node = &node, .threshold = edge, .sides = {kAt}, .form = Decision::Form::kWholeNumber},
          Hazard(node, 0, {kBelow})};
}

Decisions OfUnary(const Node& node) {
  using enum UnaryKind;
  const auto [kind, alpha, beta] = node.As<Unary>();
  switch (kind) {
    case kRelu:
    case kLeakyRelu:
    case kElu:
    case kAbs:
      return {Branch(node, 0)};
    case kClip:
      return {Branch(node, alpha), Branch(node, beta)};
    case kHardSigmoid:
      return {Branch(node, -beta / alpha), Branch(node, (1 - beta) / alpha)};
    case kHardSwish:
      return {Branch(node, -3), Branch(node, 3)};
    case kNeg:
      return {};
    default:
      break;
  }
  const UnaryTraits& traits = node.As<Unary>().traits();
  if (traits.form == UnaryTraits::Form::kSteps) return Rounding(node, traits.edge);
  if (std::isfinite(traits.least))
    return {Hazard(node, traits.least, {kAt}), Hazard(node, traits.most, {kAt})};
  return {Hazard(node, kExpLimit, {kAbove}), Hazard(node, -kExpLimit, {kBelow})};
}

std::optional<double> ScalarOf(Value value) {
  if (!value.is_constant() || value.type().element_count() != 1) return std::nullopt;
  return EvaluateConstant(value).At(0);
}

// Which of the two operands is larger.
Decisions Contest(const Node& node, std::vector<Side> sides) {
  Decision decision = {.node = &node, .sides = std::move(sides), .is_branch = true};
  const std::optional<double> first = ScalarOf(node.input(0));
  const std::optional<double> second = ScalarOf(node.input(1));
  decision.threshold = first.value_or(second.value_or(0));
  decision.operand = first ? 1 : 0;
  decision.has_other = !first && !second;
  return {decision};
}

Decisions OfBinary(const Node& node) {
  using enum BinaryKind;
  const BinaryKind kind = node.As<Binary>().kind;
  if (kind == kMax || kind == kMin) return Contest(node, {kBelow, kAbove});
  Decisions decisions;
  const bool is_whole = !IsFloat(node.output().dtype());
  if (kind == kMod || kind == kFmod || kind == kPow || (kind == kDiv && is_whole))
    decisions.push_back(Hazard(node, 0, {kBelow, kAt}));
  if (kind == kDiv && !is_whole) decisions.push_back(Hazard(node, 0, {kAt}, 1));
  for (size_t operand = 0; kind == kAdd && operand < 2; ++operand) {
    // A small addend is a guard, which matters only where the rest is as small.
    const double addend = ScalarOf(node.input(1 - operand)).value_or(0);
    if (addend > 0 && addend <= 1e-2) decisions.push_back(Hazard(node, addend, {kBelow}, operand));
  }
  return decisions;
}

Decisions OfCast(const Node& node) {
  const DType from = node.input(0).dtype();
  const DType to = node.output().dtype();
  if (to == DType::kBool) return {Hazard(node, 0, {kBelow, kAt, kAbove})};
  if (IsFloat(from)) return IsFloat(to) ? Decisions() : Rounding(node);
  if (to == DType::kF32) return {Hazard(node, 0x1p24, {kAbove})};
  return to == DType::kI32 ? Decisions{Hazard(node, 0x1p31, {kAbove})} : Decisions();
}

Decisions OfConfine(const Node& node) {
  const DTypeTraits& type = TraitsOf(node.As<Confine>().to);
  if (node.As<Confine>().is_noise || node.As<Confine>().only_overflows ||
      node.input(0).producer().Is<Input>())
    return {};
  return {Hazard(node, static_cast<double>(type.highest), {kAbove}),
          Hazard(node, static_cast<double>(type.lowest), {kBelow})};
}

// Along which the largest value wins, if the node has such an axis.
std::optional<int64_t> AxisOfContest(const Node& node) {
  if (node.Is<ArgMax>()) return node.As<ArgMax>().axis;
  return node.Is<TopK>() && !node.As<TopK>().ascends ? std::optional(node.As<TopK>().axis)
                                                     : std::nullopt;
}

Decisions AllDecisionsOf(const Node& node) {
  if (node.Is<Confine>()) return OfConfine(node);
  if (node.Is<Unary>()) return OfUnary(node);
  if (node.Is<Binary>()) return OfBinary(node);
  if (node.Is<Cast>()) return OfCast(node);
  if (node.Is<Compare>() && node.input(0) != node.input(1))
    return Contest(node, {kBelow, kAt, kAbove});
  if (node.Is<Softmax>()) return {Hazard(node, kExpLimit, {kAbove})};
  if (const std::optional<int64_t> axis = AxisOfContest(node);
      axis && node.input(0).shape()[*axis] > 1)
    return {{.node = &node, .sides = {kAt}, .form = Decision::Form::kTie}};
  return {};
}

Value Lead(Builder& b, Value x, int64_t axis) {
  const int64_t count = x.shape()[axis];
  const Value places = b.AlongAxis(b.Literal(Tensor::Of({count}, Iota(count))), axis, x.rank());
  const Value wins = b.Emit(Compare{CompareKind::kEqual}, {places, b.Emit(ArgMax{axis}, {x})});
  const Value rest = b.Emit(Select{}, {wins, b.ScalarLike(x, -INFINITY), x});
  const Reduce largest = {ReduceKind::kMax, {axis}};
  return b.Sub(b.Emit(largest, {x}), b.Emit(largest, {rest}));
}

Tensor LevelOf(const Decision& decision, const Tensors& operands) {
  if (!decision.has_other && decision.form != Decision::Form::kTie)
    return operands[decision.operand];
  Graph graph;
  Builder b(graph);
  Values constants;
  for (const Tensor& operand : operands) constants.push_back(b.Literal(operand));
  return EvaluateConstant(decision.BuildLevel(b, constants));
}

std::string KeyOf(const Decision& decision, bool is_candidate) {
  return fmt::format("{} {} {}", is_candidate, decision.node->sources().back(),
                     decision.Signature());
}

// For each row, its largest difference as a share of its largest value.
std::vector<double> RowDifferences(const Tensor& ours, const Tensor& theirs) {
  const int64_t width = ElementCount(ours.shape(), 1, ours.type().rank());
  std::vector<double> shares(std::min(ours.shape()[0], theirs.shape()[0]));
  DispatchDType(ours.dtype(), [&]<typename T> {
    for (size_t row = 0; row < shares.size(); ++row) {
      const std::span a = ours.values<T>().subspan(row * width, width);
      const std::span b = theirs.values<T>().subspan(row * width, width);
      if (std::ranges::equal(a, b)) continue;
      double largest = std::numeric_limits<double>::min();
      double error = 0;
      for (int64_t i = 0; i < width; ++i) {
        const double difference = std::abs(static_cast<double>(a[i]) - static_cast<double>(b[i]));
        largest = std::fmax(largest, std::abs(static_cast<double>(a[i])));
        error = std::isnan(difference) ? INFINITY : std::max(error, difference);
      }
      shares[row] = error / largest;
    }
  });
  return shares;
}

Nodes Lookups(const Graph& graph) {
  Nodes nodes = ComputedNodes(graph);
  std::erase_if(nodes, [](const Node* node) {
    return node->op() != Op(Gather{0}) || !node->input(0).is_constant();
  });
  return nodes;
}

}  // namespace

std::string Decision::Signature() const {
  return fmt::format("{} {} {} {}", OpSummary(node->op()), threshold, operand,
                     static_cast<int>(form));
}

Value Decision::BuildLevel(Builder& b, const Values& operands) const {
  const auto as_float = [&](Value x) {
    return IsFloat(x.dtype()) ? x : b.Converted(x, DType::kF64);
  };
  const Value x = as_float(operands[operand]);
  if (form == Form::kTie) return Lead(b, x, AxisOfContest(*node).value());
  return has_other ? b.Sub(x, as_float(operands[1])) : x;
}

double Decision::EdgeNear(double level) const {
  return form == Form::kWholeNumber ? std::round(level - threshold) + threshold : threshold;
}

Side Decision::SideOf(double level) const {
  const double edge = EdgeNear(level);
  if (level == edge) return kAt;
  return level < edge ? kBelow : kAbove;
}

std::string Decision::Describe(Side side) const {
  const std::string& name = node->sources().back();
  if (form == Form::kTie) return fmt::format("the largest values at {} tie", name);
  if (form == Form::kWholeNumber)
    return fmt::format("the operand of {} is a whole number{}", name,
                       threshold == 0 ? "" : " and a half");
  const char* relation = std::array{"below", "equal to", "above"}.at(static_cast<size_t>(side));
  if (has_other) return fmt::format("one operand of {} is {} the other", name, relation);
  return fmt::format("an operand of {} is {} {:.7g}", name, relation, threshold);
}

Decisions DecisionsOf(const Node& node) {
  Decisions decisions = AllDecisionsOf(node);
  std::erase_if(decisions, [&](const Decision& decision) {
    const Value x = node.input(decision.operand);
    return !IsOrdinary(decision.threshold) || x.dtype() == DType::kBool ||
           node.output().type().element_count() == 0 || (x.is_constant() && !decision.has_other);
  });
  return decisions;
}

Decisions DifferingRows(const Graph& model, const Graph& candidate) {
  constexpr size_t kMostRows = 4;
  Decisions decisions;
  const Nodes their_lookups = Lookups(candidate);
  for (const Node* ours : Lookups(model)) {
    const Tensor table = EvaluateConstant(ours->input(0));
    // The candidate's version of the table is the one that has the most rows unchanged.
    std::vector<double> closest;
    for (const Node* theirs : their_lookups) {
      if (theirs->output().type() != ours->output().type() ||
          theirs->input(0).rank() != ours->input(0).rank() ||
          theirs->input(1).shape() != ours->input(1).shape())
        continue;
      const std::vector<double> shares = RowDifferences(table, EvaluateConstant(theirs->input(0)));
      const auto unchanged = [](const std::vector<double>& rows) {
        return std::ranges::count_if(rows, [](double share) { return share < 1e-5; });
      };
      if (closest.empty() || unchanged(shares) > unchanged(closest)) closest = shares;
    }
    for (size_t i = 0; i < kMostRows && !closest.empty(); ++i) {
      const auto worst = std::ranges::max_element(closest);
      if (std::exchange(*worst, 0) < 1e-5) break;
      decisions.push_back(Hazard(*ours, static_cast<double>(worst - closest.begin()), {kAt}, 1));
    }
  }
  return decisions;
}

void Coverage::Watch(const Node& node, const Tensors& operands, bool is_candidate) {
  for (const Decision& decision : DecisionsOf(node)) {
    std::array<bool, 3>& reached = reached_[KeyOf(decision, is_candidate)];
    const auto is_reached = [&](Side side) { return reached.at(static_cast<size_t>(side)); };
    if (std::ranges::all_of(decision.sides, is_reached)) continue;
    const Tensor levels = LevelOf(decision, operands);
    DispatchDType(levels.dtype(), [&]<typename T> {
      for (const T element : levels.values<T>()) {
        const auto level = static_cast<double>(element);
        if (!std::isnan(level)) reached.at(static_cast<size_t>(decision.SideOf(level))) = true;
      }
    });
  }
}

bool Coverage::HasReached(const Decision& decision, Side side, bool is_candidate) const {
  const auto found = reached_.find(KeyOf(decision, is_candidate));
  return found != reached_.end() && found->second.at(static_cast<size_t>(side));
}

}  // namespace netparity::search
