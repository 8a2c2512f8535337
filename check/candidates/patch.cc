#include "check/candidates/patch.h"

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/analysis/extract.h"

namespace netparity {
namespace {

// Copies nodes of both graphs into one, each after those that it reads.
class Splicer {
 public:
  Splicer(const Graph& model, const Graph& candidate, const Patch& patch)
      : patch_(&patch), mended_(model.FindValue(patch.value)) {
    std::unordered_map<std::string_view, Value> theirs;
    std::unordered_set<const Node*> downstream;
    for (const Node& node : candidate.nodes()) {
      for (size_t i = 0; i < node.inputs().size(); ++i) {
        if (IsMended(node, i) || downstream.contains(&node.input(i).producer()))
          downstream.insert(&node);
      }
      // A twin that comes after the patch would make a cycle.
      for (const Value value : downstream.contains(&node) ? Values() : node.outputs())
        theirs.emplace(value.name(), value);
    }
    for (const Node& node : model.nodes()) {
      ours_.insert(&node);
      const auto name = patch.twins.find(node.name());
      const auto twin = name == patch.twins.end() ? theirs.end() : theirs.find(name->second);
      if (twin != theirs.end() && twin->second.type() == node.output().type())
        twins_.emplace(&node, twin->second);
    }
    for (const Value input : model.inputs()) graph_.AddInput(input.name(), input.type());
  }

  Graph Finish(const Graph& candidate) && {
    for (const auto& [name, value] : candidate.outputs()) {
      if (!mended_ || !patch_->outputs.contains(name)) graph_.AddOutput(name, Copy(value));
    }
    for (const std::string& name : mended_ ? patch_->outputs : std::set<std::string>())
      graph_.AddOutput(name, Copy(Resolved(*mended_)));
    return std::move(graph_);
  }

 private:
  bool IsMended(const Node& node, size_t operand) const {
    return mended_ && patch_->operands.contains({node.name(), operand}) &&
           node.input(operand).type() == mended_->type();
  }

  Value Resolved(Value value) const {
    const auto twin = twins_.find(&value.producer());
    return twin != twins_.end() && value.index() == 0 ? twin->second : value;
  }

  Value Operand(const Node& node, size_t index) const {
    const bool is_mended = !ours_.contains(&node) && IsMended(node, index);
    return Resolved(is_mended ? *mended_ : node.input(index));
  }

  const Node* Add(const Node& node, const Values& inputs) {
    if (node.Is<Input>())
      return &std::ranges::find(graph_.inputs(), node.name(), &Value::name)->producer();
    NodeOptions options = {.sources = node.sources()};
    for (const Value output : node.outputs())
      options.names.push_back((ours_.contains(&node) ? "model:" : "") + output.name());
    return &graph_.Add(node.op(), inputs, options);
  }

  Value Copy(Value root) {
    for (Nodes pending = {&root.producer()}; !pending.empty();) {
      const Node& node = *pending.back();
      Values inputs;
      for (size_t i = 0; i < node.inputs().size(); ++i) {
        const Value operand = Operand(node, i);
        if (copies_.contains(&operand.producer())) {
          inputs.push_back(copies_.at(&operand.producer())->output(operand.index()));
        } else {
          pending.push_back(&operand.producer());
        }
      }
      if (inputs.size() < node.inputs().size()) continue;
      pending.pop_back();
      if (!copies_.contains(&node)) copies_.emplace(&node, Add(node, inputs));
    }
    return copies_.at(&root.producer())->output(root.index());
  }

  const Patch* patch_;
  std::optional<Value> mended_;
  std::unordered_set<const Node*> ours_;
  std::unordered_map<const Node*, Value> twins_;
  std::unordered_map<const Node*, const Node*> copies_;
  Graph graph_;
};

}  // namespace

Graph Patched(const Graph& model, const Graph& candidate, const Patch& patch) {
  return Splicer(model, candidate, patch).Finish(candidate);
}

}  // namespace netparity
