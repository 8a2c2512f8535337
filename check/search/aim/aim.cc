#include "check/search/aim/aim.h"

#include <algorithm>
#include <cmath>
#include <exception>

#include "check/search/inputs/draws.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "graph/gradient_name.h"
#include "kernels/libtorch/autograd.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

// For bisecting.
constexpr size_t kLongestChain = 24;

std::string LevelName(size_t target) { return fmt::format("level {}", target); }

// Computes the level of each target, and no more.
Graph LevelGraph(std::span<const Target> targets) {
  std::vector<GraphOutput> operands;
  Values computed;
  for (const Target& target : targets) {
    for (const Value input : target.decision.node->inputs()) {
      operands.push_back({std::to_string(operands.size()), input});
      computed.push_back(input);
    }
  }
  const auto nowhere = [](Value /*value*/) { return false; };
  Graph graph = Extract(NodesBehind(computed, nowhere), operands);
  Builder b(graph);
  std::vector<GraphOutput> levels;
  auto next = graph.outputs().begin();
  for (const Target& target : targets) {
    Values own;
    while (own.size() < target.decision.node->inputs().size()) own.push_back(next++->value);
    levels.push_back({LevelName(levels.size()), target.decision.BuildLevel(b, own)});
  }
  computed.clear();
  for (const GraphOutput& level : levels) computed.push_back(level.value);
  return Extract(NodesBehind(computed, nowhere), levels);
}

// How the element that is nearest to a target has to change.
struct Gap {
  int64_t index = -1;
  double change = INFINITY;
  // Against which the change is small or large.
  double scale = 1;
};

Gap GapOf(const Target& target, const Tensor& levels) {
  const Decision& decision = target.decision;
  // A fault grows with the distance past its threshold, so the aim is well past it.
  const double depth = decision.threshold == 0 ? 0.5 : std::abs(decision.threshold) / 2;
  const double direction = static_cast<double>(target.side) - static_cast<double>(Side::kAt);
  const Tensor wide = levels.ConvertedTo(DType::kF64);
  const std::span values = wide.values<double>();
  Gap gap = {.scale = depth};
  for (size_t i = 0; i < values.size(); ++i) {
    const double edge = decision.EdgeNear(values[i]);
    const bool has_arrived = direction * (values[i] - edge) > depth / 2;
    const double change = has_arrived ? 0 : edge + (direction * depth) - values[i];
    if (std::abs(change) < std::abs(gap.change)) gap = {static_cast<int64_t>(i), change, depth};
  }
  return gap;
}

// Newton's method on the sum of the gaps.
class Descent {
 public:
  Descent(std::span<const Target> targets, const Graph& levels, const Domains& domains,
          uint64_t seed)
      : targets_(targets), levels_(&levels), domains_(&domains), random_(seed) {
    for (const Value input : levels.inputs()) {
      const auto domain = domains.find(input.name());
      if (domain != domains.end() && domain->second.role == Role::kReal)
        movable_.push_back(input.name());
    }
  }

  // None if it could not move at all.
  std::optional<NamedTensors> From(NamedTensors inputs, Budget& budget) {
    constexpr int kMostSteps = 150;
    const int patience = targets_[0].side == Side::kAt ? 24 : 8;
    std::optional<NamedTensors> best;
    double least = INFINITY;
    for (int step = 0, idle = 0; step < kMostSteps && idle < patience; ++step) {
      budget.Spend(WorkOf(*levels_));
      NamedTensors seeded = inputs;
      const double distance = SeedGradients(Evaluate(*levels_, inputs), seeded);
      idle = distance < 0.98 * least ? 0 : idle + 1;
      if (distance < least && (step > 0 || distance == 0)) best = inputs;
      least = std::min(least, distance);
      if (distance == 0 || !std::isfinite(distance) || movable_.empty() || !budget.has_any()) break;
      budget.Spend(5 * WorkOf(*levels_));
      const NamedTensors gradients =
          EvaluateGradients(*levels_, seeded, movable_, Precision::kDeclared);
      // Rounding keeps a step of all the elements from landing exactly.
      const bool is_close = targets_[0].side == Side::kAt && distance < 1e-4;
      if (!Move(inputs, gradients, distance, is_close)) break;
    }
    return best;
  }

 private:
  // Gives the distance that is left.
  double SeedGradients(const NamedTensors& levels, NamedTensors& seeded) const {
    double distance = 0;
    for (size_t i = 0; i < targets_.size(); ++i) {
      const Tensor& level = levels.at(LevelName(i));
      const Gap gap = GapOf(targets_[i], level);
      if (gap.index < 0) return INFINITY;
      if (gap.change == 0) continue;
      Tensor seed = Tensor::Filled({DType::kF64, level.shape()}, 0);
      seed.mutable_values<double>()[gap.index] = std::copysign(1 / gap.scale, gap.change);
      seeded.emplace(GradientName(LevelName(i)), seed.ConvertedTo(level.dtype()));
      distance += std::abs(gap.change) / gap.scale;
    }
    return distance;
  }

  // The gradient, less what would lead out of the domain.
  Tensor Direction(const std::string& name, const Tensor& x, const Tensor& gradient) const {
    const auto [low, high] = domains_->at(name).range;
    Tensor direction = gradient.ConvertedTo(DType::kF64).Clone();
    const std::span now = x.values<double>();
    const std::span slopes = direction.mutable_values<double>();
    for (size_t i = 0; i < slopes.size(); ++i) {
      const bool is_stuck = slopes[i] > 0 ? now[i] >= high : now[i] <= low;
      if (is_stuck || !std::isfinite(slopes[i])) slopes[i] = 0;
    }
    return direction;
  }

  // Leaves one slope, chosen by its steepness.
  void KeepOne(Tensors& directions, double squares) {
    double left = random_.Uniform(0, squares);
    for (Tensor& direction : directions) {
      for (double& slope : direction.mutable_values<double>()) {
        const bool was_ahead = left >= 0;
        left -= slope * slope;
        if (!was_ahead || left >= 0) slope = 0;
      }
    }
  }

  bool Move(NamedTensors& inputs, const NamedTensors& gradients, double distance, bool is_close) {
    const auto squares_of = [](const Tensors& tensors) {
      double sum = 0;
      for (const Tensor& tensor : tensors) {
        for (const double value : tensor.values<double>()) sum += value * value;
      }
      return sum;
    };
    Tensors points;
    Tensors directions;
    for (const std::string& name : movable_) {
      points.push_back(inputs.at(name).ConvertedTo(DType::kF64).Clone());
      directions.push_back(Direction(name, points.back(), gradients.at(GradientName(name))));
    }
    if (is_close) KeepOne(directions, squares_of(directions));
    const double squares = squares_of(directions);
    if (squares == 0 || !std::isfinite(squares)) return false;
    // Where the level is flat, the step would lead nowhere near.
    constexpr double kMostGrowth = 8;
    const double rate =
        std::min(distance / squares, kMostGrowth * std::sqrt((squares_of(points) + 1) / squares));
    for (size_t i = 0; i < movable_.size(); ++i) {
      const std::span values = points[i].mutable_values<double>();
      const std::span slopes = directions[i].values<double>();
      for (size_t j = 0; j < values.size(); ++j) values[j] += rate * slopes[j];
      Tensor& input = inputs.at(movable_[i]);
      input = Conformed(domains_->at(movable_[i]), points[i], random_.Word())
                  .ConvertedTo(input.dtype());
    }
    return true;
  }

  std::span<const Target> targets_;
  const Graph* levels_;
  const Domains* domains_;
  Random random_;
  std::vector<std::string> movable_;
};

// For integers, and for chains that have no gradient: gives all of an input one value, and halves
// the range in which the level crosses the threshold. Gives inputs on both sides of that.
std::vector<NamedTensors> Bisect(const Decision& decision, const Graph& levels, Value input,
                                 const Domain& domain, NamedTensors inputs, Budget& budget) {
  const bool is_whole = !IsFloat(input.dtype());
  const auto fill = [&](double value) {
    inputs.at(input.name()) = Conformed(domain, Tensor::Filled(input.type(), value), 0);
    return inputs;
  };
  const auto levels_at = [&](double value) {
    budget.Spend(WorkOf(levels));
    return Evaluate(levels, fill(value)).at(LevelName(0));
  };
  double low = is_whole ? std::ceil(domain.range.low) : std::max(domain.range.low, -1e6);
  double high = is_whole ? std::floor(domain.range.high) : std::min(domain.range.high, 1e6);
  const Tensor at_low = levels_at(low);
  const Tensor at_high = levels_at(high);
  const auto side = [&](const Tensor& at, int64_t i) { return decision.SideOf(at.At(i)); };
  int64_t index = 0;
  while (index < at_low.size() && side(at_low, index) == side(at_high, index)) ++index;
  if (index == at_low.size() || low >= high) return {};
  while (high - low > (is_whole ? 1 : 1e-6 * std::max(1.0, std::abs(low)))) {
    const double middle = is_whole ? std::floor((low + high) / 2) : (low + high) / 2;
    (side(levels_at(middle), index) == side(at_low, index) ? low : high) = middle;
  }
  return {fill(high), fill(low), fill(std::min(high + 1, domain.range.high))};
}

}  // namespace

bool CanAim(const Target& target, const Domains& domains) {
  bool has_gradient = false;
  const Nodes behind = NodesBehind({target.decision.node->output()}, [&](Value value) {
    const auto domain = value.producer().Is<Input>() ? domains.find(value.name()) : domains.end();
    has_gradient |= domain != domains.end() && domain->second.role == Role::kReal;
    return false;
  });
  return has_gradient || behind.size() <= kLongestChain;
}

std::vector<NamedTensors> Aim(std::span<const Target> targets, const NamedTensors& start,
                              const Domains& domains, uint64_t seed, Budget& budget) {
  const Graph levels = LevelGraph(targets);
  budget.Spend(WorkOfNodes(levels.nodes().size()));
  const Decision& first = targets[0].decision;
  try {
    if (auto inputs = Descent(targets, levels, domains, seed).From(start, budget)) return {*inputs};
    if (targets.size() > 1 || first.form != Decision::Form::kThreshold ||
        ComputedNodes(levels).size() > kLongestChain)
      return {};
    std::vector<NamedTensors> found;
    for (const Value input : levels.inputs()) {
      const auto domain = domains.find(input.name());
      if (domain == domains.end() || domain->second.role == Role::kMask) continue;
      std::ranges::copy(Bisect(first, levels, input, domain->second, start, budget),
                        std::back_inserter(found));
    }
    return found;
  } catch (const std::exception&) {
    // The way led past a table, or through an operator that autograd cannot follow. The decision
    // is then reported as not reached.
    return {};
  }
}

}  // namespace netparity::search
