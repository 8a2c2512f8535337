// Connected elementwise nodes of one shape => one Formula, with a result for each value that is
// used outside.

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/analysis/extract.h"
#include "graph/analysis/late_values.h"
#include "graph/builder.h"
#include "rewrite/pass.h"

namespace netparity {
namespace {

// Each value in a formula takes room in the first cache.
constexpr size_t kMostSteps = 24;

std::optional<PostOps::Step> AsStep(const Node& node) {
  if (!IsOneOf<Unary, Binary>(node.op()) || node.output().dtype() != DType::kF32)
    return std::nullopt;
  const PostOps::Step step = node.Is<Unary>() ? PostOps::Step(node.As<Unary>()) : node.As<Binary>();
  return Formula::Accepts(step) ? std::optional(step) : std::nullopt;
}

// A group stays open until a node outside it reads one of its values. So it can be computed where
// its last node stands, and no two groups can come to depend on each other.
class Grouper {
 public:
  Grouper(const Graph& graph, PassContext& context)
      : context_(&context), is_late_(LateValues(graph, context.late_inputs)) {}

  void Add(const Node& node) {
    const bool is_step = AsStep(node).has_value();
    Nodes joined;
    for (const Value input : node.inputs()) {
      const auto found = open_.find(&input.producer());
      if (found == open_.end()) continue;
      Nodes& group = groups_[found->second];
      for (const Node* member : group) open_.erase(member);
      if (!is_step) continue;
      if (const char* obstacle = Obstacle(node, input, joined.size() + group.size())) {
        context_->decisions.push_back({.sources = node.sources(), .declined_because = obstacle});
      } else {
        joined.insert(joined.end(), group.begin(), group.end());
        group.clear();
      }
    }
    if (!is_step) return;
    joined.push_back(&node);
    for (const Node* member : joined) open_.emplace(member, groups_.size());
    groups_.push_back(std::move(joined));
  }

  // Each is in an order in which it can run.
  const std::vector<Nodes>& groups() const { return groups_; }

 private:
  const char* Obstacle(const Node& node, Value input, size_t size) const {
    if (input.shape() != node.output().shape()) return "its operand is broadcast";
    if (is_late_[input.id()] != is_late_[node.output().id()])
      return "its operand belongs to the forward pass";
    return size >= kMostSteps ? "the formula has too many steps" : nullptr;
  }

  PassContext* context_;
  std::vector<bool> is_late_;
  std::vector<Nodes> groups_;
  std::unordered_map<const Node*, size_t> open_;
};

void Fuse(Graph& graph, const Nodes& group) {
  Values values;
  for (const Node* node : group) {
    for (const Value input : node->inputs()) {
      if (std::ranges::count(group, &input.producer()) == 0 &&
          std::ranges::count(values, input) == 0)
        values.push_back(input);
    }
  }
  const Values operands = values;
  const auto number_of = [&](Value value) {
    return std::ranges::find(values, value) - values.begin();
  };
  Formula formula;
  for (const Node* node : group) {
    formula.steps.steps.push_back(AsStep(*node).value());
    std::ranges::transform(node->inputs(), std::back_inserter(formula.reads), number_of);
    values.push_back(node->output());
  }
  const Values results = ResultsOf(group);
  std::ranges::transform(results, std::back_inserter(formula.results), number_of);

  const Node& last = *group.back();
  const Node& fused = graph.Add(formula, operands,
                                {.names = {last.name() + ".part"},
                                 .sources = SourcesOf(group),
                                 .backend = last.backend(),
                                 .before = &last});
  for (size_t i = 0; i < results.size(); ++i) {
    graph.SwapNames(results[i], fused.output(i));
    graph.ReplaceUses(results[i], fused.output(i));
  }
  for (const Value result : results) graph.RemoveIfUnused(result.producer());
}

void FuseElementwise(Graph& graph, PassContext& context) {
  // Removing a group would otherwise take with it dead nodes of a group still to come.
  graph.RemoveUnusedNodes();
  Grouper grouper(graph, context);
  for (const Node* node : ComputedNodes(graph)) grouper.Add(*node);
  for (const Nodes& group : grouper.groups()) {
    if (group.size() < 2) continue;
    context.decisions.push_back({.sources = SourcesOf(group)});
    Fuse(graph, group);
  }
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "FuseElementwise",
                  .description = "computes connected elementwise nodes in one pass over memory",
                  .backend = "onednn",
                  .run = FuseElementwise});

}  // namespace
}  // namespace netparity
