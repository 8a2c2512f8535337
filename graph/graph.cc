#include "graph/graph.h"

#include <absl/container/inlined_vector.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "graph/error.h"

namespace netparity {
namespace {

bool ComputedFromConstants(const Node& node) {
  return !node.Is<Input>() && std::ranges::all_of(node.inputs(), &Value::is_constant);
}

bool IsRemovable(const Node& node) {
  const auto is_unused = [&](size_t index) { return node.output(index).use_count() == 0; };
  return !node.Is<Input>() &&
         std::ranges::all_of(std::views::iota(size_t{0}, node.output_count()), is_unused);
}

void RequireSameType(Value replaced, const TensorType& replacement) {
  if (replaced.type() == replacement) return;
  FailInternal("cannot replace {} of type {} by a {}", replaced.name(), replaced.type(),
               replacement);
}

}  // namespace

Types Node::input_types() const {
  Types types;
  types.reserve(inputs_.size());
  for (const Value input : inputs_) types.push_back(input.type());
  return types;
}

Values Node::outputs() const {
  Values values;
  values.reserve(results_.size());
  for (size_t i = 0; i < results_.size(); ++i) values.push_back(output(i));
  return values;
}

std::string Describe(const Node& node) {
  return fmt::format("node {} ({})", fmt::join(node.sources(), "+"), OpSummary(node.op()));
}

Tensor BindInput(Value input, const NamedTensors& given) {
  const auto found = given.find(input.name());
  Require(found != given.end(), "no value is given for the input {}", input.name());
  Require(found->second.type() == input.type(), "the input {} must be {}, got {}", input.name(),
          input.type(), found->second.type());
  return found->second;
}

Tensors BindInputs(const Graph& graph, const NamedTensors& given) {
  Tensors tensors;
  for (const Value input : graph.inputs()) tensors.push_back(BindInput(input, given));
  return tensors;
}

DType OuterType(const Graph& graph, std::string_view name, DType wide) {
  const auto narrow = graph.narrow_types().find(name);
  return narrow == graph.narrow_types().end() ? wide : narrow->second;
}

NamedTensors InOuterTypes(const NarrowTypes& types, NamedTensors tensors) {
  for (const auto& [name, narrow] : types) {
    if (tensors.contains(name)) tensors.at(name) = tensors.at(name).ConvertedTo(narrow);
  }
  return tensors;
}

Graph::Graph() = default;
Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;
Graph::~Graph() = default;

Graph Graph::Clone() const {
  Graph clone;
  clone.names_ = names_;
  clone.narrow_types_ = narrow_types_;
  clone.next_value_id_ = next_value_id_;
  std::vector<const Node*> producers(next_value_id_);
  const auto twin = [&](Value value) { return Value(*producers[value.id()], value.index()); };
  for (const Node& node : nodes_) {
    Node& copy = clone.nodes_.emplace_back(node);
    copy.position_ = std::prev(clone.nodes_.end());
    for (Node::Result& result : copy.results_) {
      result.readers.clear();
      producers[result.id] = &copy;
    }
    for (Value& input : copy.inputs_) {
      input = twin(input);
      ResultOf(input).readers.push_back(&copy);
    }
  }
  for (const Value input : inputs_) clone.inputs_.push_back(twin(input));
  for (const auto& [name, value] : outputs_) clone.outputs_.push_back({name, twin(value)});
  return clone;
}

std::optional<Value> Graph::FindOutput(std::string_view name) const {
  const auto found = std::ranges::find(outputs_, name, &GraphOutput::name);
  return found == outputs_.end() ? std::nullopt : std::optional(found->value);
}

std::optional<Value> Graph::FindValue(std::string_view name) const {
  for (const Node& node : nodes_) {
    for (size_t i = 0; i < node.output_count(); ++i) {
      if (node.output(i).name() == name) return node.output(i);
    }
  }
  return std::nullopt;
}

const Node& Graph::Add(Op op, Values inputs, NodeOptions options) {
  ++revision_;
  Node node;
  node.inputs_ = std::move(inputs);
  const Types operands = node.input_types();
  FillDefaults(op, operands);
  Types types = InferTypes(op, operands);

  if (options.names.empty()) options.names.emplace_back(OpName(op));
  for (size_t i = 0; i < types.size(); ++i) {
    if (i == options.names.size())
      options.names.push_back(fmt::format("{}.{}", options.names[0], i));
    node.results_.push_back(
        {next_value_id_++, names_.Claim(options.names[i]), std::move(types[i])});
  }
  node.op_ = std::move(op);
  node.sources_ = std::move(options.sources);
  if (node.sources_.empty()) node.sources_.push_back(node.name());
  node.is_constant_ = ComputedFromConstants(node);
  node.backend_ = node.is_computed() ? options.backend : kReferenceBackend;

  const auto place = options.before != nullptr ? options.before->position_ : nodes_.end();
  const auto position = nodes_.insert(place, std::move(node));
  position->position_ = position;
  for (const Value input : position->inputs_) ResultOf(input).readers.push_back(&*position);
  if (position->Is<Input>()) inputs_.push_back(position->output());
  return *position;
}

Value Graph::AddInput(const std::string& name, TensorType type) {
  const Value input = Add(Input{std::move(type)}, {}, {.names = {name}}).output();
  Require(input.name() == name, "the input name {} is taken", name);
  return input;
}

Value Graph::AddConstant(const std::string& name, Tensor value) {
  NodeOptions options;
  options.names.push_back(name);
  return Add(Constant{std::move(value)}, {}, std::move(options)).output();
}

void Graph::AddOutput(const std::string& name, Value value) {
  ++revision_;
  const auto existing = std::ranges::find(outputs_, name, &GraphOutput::name);
  if (existing != outputs_.end()) {
    Require(existing->value == value, "two different outputs are named {}", name);
    return;
  }
  outputs_.push_back({name, value});
  ++ResultOf(value).graph_output_count;
}

void Graph::SetInput(const Node& node, size_t index, Value value) {
  ++revision_;
  RequireSameType(node.input(index), value.type());
  RemoveReader(node.input(index), node);
  Mutable(node).inputs_[index] = value;
  ResultOf(value).readers.push_back(&node);
  RefreshConstness(node);
}

void Graph::SetOutput(size_t index, Value value) {
  ++revision_;
  Value& output = outputs_.at(index).value;
  RequireSameType(output, value.type());
  --ResultOf(output).graph_output_count;
  output = value;
  ++ResultOf(output).graph_output_count;
}

void Graph::SetConstant(const Node& node, Tensor value) {
  ++revision_;
  RequireSameType(node.output(), value.type());
  std::get<Constant>(Mutable(node).op_).value = std::move(value);
}

void Graph::SetBackend(const Node& node, std::string_view backend) {
  ++revision_;
  Mutable(node).backend_ = backend;
}

void Graph::ReplaceUses(Value from, Value to) {
  if (from == to) return;
  while (!from.readers().empty()) {
    const Node& reader = *from.readers().back();
    SetInput(reader, std::ranges::find(reader.inputs(), from) - reader.inputs().begin(), to);
  }
  for (size_t i = 0; from.is_graph_output(); ++i) {
    if (outputs_[i].value == from) SetOutput(i, to);
  }
}

void Graph::AddSources(const Node& node, const std::vector<std::string>& sources) {
  ++revision_;
  std::vector<std::string>& own = Mutable(node).sources_;
  for (const std::string& source : sources) {
    if (source != own.back()) own.push_back(source);
  }
}

void Graph::Rename(Value value, const std::string& name) {
  ++revision_;
  ResultOf(value).name = names_.Claim(name);
}

void Graph::SwapNames(Value a, Value b) {
  ++revision_;
  std::swap(ResultOf(a).name, ResultOf(b).name);
}

void Graph::RemoveIfUnused(const Node& node) {
  if (!IsRemovable(node)) return;
  ++revision_;
  absl::InlinedVector<const Node*, 16> unused = {&node};
  while (!unused.empty()) {
    const Node& next = *unused.back();
    unused.pop_back();
    for (const Value input : next.inputs()) {
      RemoveReader(input, next);
      // Only the last use makes it removable, so it is listed once.
      if (IsRemovable(input.producer())) unused.push_back(&input.producer());
    }
    nodes_.erase(next.position_);
  }
}

void Graph::RemoveUnusedNodes() {
  // Removal reaches only backwards, so the next node survives it.
  for (auto next = nodes_.begin(); next != nodes_.end();) RemoveIfUnused(*next++);
}

Node::Result& Graph::ResultOf(Value value) {
  return Mutable(value.producer()).results_[value.index()];
}

void Graph::RemoveReader(Value value, const Node& reader) {
  std::vector<const Node*>& readers = ResultOf(value).readers;
  // Passes replace a shared weight's readers oldest first, and ReplaceUses takes them newest first.
  readers.erase(readers.back() == &reader ? readers.end() - 1
                                          : std::ranges::find(readers, &reader));
}

void Graph::RefreshConstness(const Node& node) {
  if (node.is_constant_ == ComputedFromConstants(node)) return;
  std::vector<const Node*> pending = {&node};
  while (!pending.empty()) {
    Node& next = Mutable(*pending.back());
    pending.pop_back();
    if (next.is_constant_ == ComputedFromConstants(next)) continue;
    next.is_constant_ = !next.is_constant_;
    if (next.is_constant_) next.backend_ = kReferenceBackend;
    for (const Node::Result& result : next.results_) {
      pending.insert(pending.end(), result.readers.begin(), result.readers.end());
    }
  }
}

}  // namespace netparity
