#include "check/candidates/structure.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "graph/analysis/extract.h"
#include "graph/text/text.h"

namespace netparity {
namespace {

class Numbering {
 public:
  std::vector<size_t> Number(const Graph& graph) {
    std::vector<size_t> numbers(graph.value_id_limit());
    for (const Node& node : graph.nodes()) {
      std::vector<size_t> operands;
      for (const Value input : node.inputs()) operands.push_back(numbers[input.id()]);
      for (const Value value : node.outputs()) numbers[value.id()] = NumberOf(value, operands);
    }
    return numbers;
  }

  size_t count() const { return unshaped_.size(); }

 private:
  size_t Fresh() {
    unshaped_.push_back(unshaped_.size());
    return unshaped_.back();
  }

  size_t Named(const std::string& key) {
    const auto found = by_key_.find(key);
    return found != by_key_.end() ? found->second : by_key_[key] = Fresh();
  }

  size_t OfConstant(const Tensor& tensor) {
    constexpr size_t kSampleBytes = 256;
    const std::string_view bytes(static_cast<const char*>(tensor.data()), tensor.byte_size());
    auto& alike = constants_[format_as(tensor.type()).append(bytes.substr(0, kSampleBytes))];
    const auto found = std::ranges::find_if(alike, [&](const auto& other) {
      return other.first.data() == tensor.data() || other.first == tensor;
    });
    return found != alike.end() ? found->second : alike.emplace_back(tensor, Fresh()).second;
  }

  // A chain of reshapes is the last of them, and nothing if it comes back to where it began.
  size_t OfReshape(Value value, size_t operand) {
    const size_t root = unshaped_[operand];
    const auto key = [&](Value shaped) { return fmt::format("{} as {}", root, shaped.type()); };
    by_key_.emplace(key(value.producer().input(0)), operand);
    const size_t number = Named(key(value));
    unshaped_[number] = root;
    return number;
  }

  size_t NumberOf(Value value, std::vector<size_t> operands) {
    const Node& node = value.producer();
    if (node.Is<Input>()) return Named(fmt::format("input {} {}", value.type(), value.name()));
    if (node.Is<Constant>()) return OfConstant(node.As<Constant>().value);
    if (IsOneOf<Identity, Copy, Reshape>(node.op())) return OfReshape(value, operands[0]);
    if (node.op() == Op(Binary{BinaryKind::kAdd}) || node.op() == Op(Binary{BinaryKind::kMul}))
      std::ranges::sort(operands);
    return Named(fmt::format("{} of {} on {} gives {}", value.index(), PrintOp(node.op()),
                             fmt::join(operands, " "), value.type()));
  }

  std::unordered_map<std::string, size_t> by_key_;
  std::unordered_map<std::string, std::vector<std::pair<Tensor, size_t>>> constants_;
  // For each number, that of the value which it only reshapes, or else itself.
  std::vector<size_t> unshaped_;
};

Graph PartBehind(const std::vector<GraphOutput>& outputs,
                 const std::function<bool(Value)>& is_shared,
                 const std::map<std::string, std::string>& input_names = {}) {
  Values own;
  for (const auto& [name, value] : outputs) {
    if (!is_shared(value)) own.push_back(value);
  }
  return Extract(NodesBehind(own, is_shared), outputs, input_names);
}

}  // namespace

Structure::Structure(const Graph& model, const Graph& candidate) {
  Numbering numbering;
  ours_ = numbering.Number(model);
  theirs_ = numbering.Number(candidate);
  in_candidate_.resize(numbering.count());
  repeated_.resize(numbering.count());
  for (const Node& node : candidate.nodes()) {
    for (const Value value : node.outputs()) in_candidate_[theirs_[value.id()]] = true;
  }
  for (const Node& node : model.nodes()) {
    for (const Value value : node.outputs())
      repeated_[ours_[value.id()]] = !in_model_.emplace(ours_[value.id()], value).second;
  }
}

std::optional<Value> Structure::TwinOf(Value theirs) const {
  const auto found = in_model_.find(theirs_[theirs.id()]);
  return found == in_model_.end() ? std::nullopt : std::optional(found->second);
}

std::pair<Graph, Graph> DifferingParts(const Graph& model, const Graph& candidate) {
  const Structure structure(model, candidate);
  std::vector<GraphOutput> ours;
  std::vector<GraphOutput> theirs;
  for (const auto& [name, value] : model.outputs()) {
    const std::optional<Value> other = candidate.FindOutput(name);
    if (other && structure.AreSame(value, *other)) continue;
    ours.push_back({name, value});
    if (other) theirs.push_back({name, *other});
  }
  std::map<std::string, std::string> names;
  for (const Node* node : ComputedNodes(candidate)) {
    for (const Value value : node->outputs()) {
      if (const std::optional<Value> twin = structure.TwinOf(value))
        names.emplace(value.name(), twin->name());
    }
  }
  return {PartBehind(ours, [&](Value value) { return structure.IsShared(value); }),
          PartBehind(theirs, [&](Value value) { return names.contains(value.name()); }, names)};
}

}  // namespace netparity
