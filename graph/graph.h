// A pure function in SSA form: nodes in an order in which they can run, and named outputs.
//
//   Graph graph;
//   const Value x = graph.AddInput("x", {DType::kF32, {1, 10}});
//   graph.AddOutput("y", graph.Add(Unary{UnaryKind::kRelu}, {x}).output());
//
// Values have unique names, and a rewrite gives a replacement the name of what it replaces, so
// equal names mean equal values before and after. Nodes and values keep their addresses until
// they are removed, also when the graph is moved.
#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "graph/op.h"
#include "graph/support/unique_names.h"

namespace netparity {

// Where a node runs until a pass places it elsewhere.
inline constexpr std::string_view kReferenceBackend = "libtorch";

class Node;

// A handle to one result of a node.
class Value {
 public:
  Value(const Node& producer, size_t index) : producer_(&producer), index_(index) {}

  const Node& producer() const { return *producer_; }
  size_t index() const { return index_; }
  // Unique in the graph and below Graph::value_id_limit(), for side tables.
  size_t id() const;
  const std::string& name() const;
  const TensorType& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int64_t rank() const { return type().rank(); }

  // A node that reads the value twice is listed twice.
  const std::vector<const Node*>& readers() const;
  bool is_graph_output() const;
  // Being a graph output counts as a use.
  size_t use_count() const;
  bool is_constant() const;

  bool operator==(const Value&) const = default;

 private:
  const Node* producer_;
  size_t index_;
};

class Node {
 public:
  const Op& op() const { return op_; }
  template <typename T>
  bool Is() const {
    return std::holds_alternative<T>(op_);
  }
  template <typename T>
  const T& As() const {
    return std::get<T>(op_);
  }

  const Values& inputs() const { return inputs_; }
  Value input(size_t index) const { return inputs_.at(index); }
  Types input_types() const;
  size_t output_count() const { return results_.size(); }
  Value output(size_t index = 0) const { return {*this, index}; }
  Values outputs() const;

  // That of its first output.
  const std::string& name() const { return results_.front().name; }
  // The nodes of the user's model that this one came from.
  const std::vector<std::string>& sources() const { return sources_; }
  const std::string& backend() const { return backend_; }

  // Whether it is a Constant or is computed from constants alone. Such nodes are recipes: the
  // runtime evaluates them once, in float64, when it compiles, and they belong to no backend.
  bool is_constant() const { return is_constant_; }
  // Whether it is computed at every run.
  bool is_computed() const { return !is_constant_ && !Is<Input>(); }

 private:
  friend class Graph;
  friend class Value;

  struct Result {
    size_t id;
    std::string name;
    TensorType type;
    std::vector<const Node*> readers;
    size_t graph_output_count = 0;
  };

  Op op_;
  Values inputs_;
  std::vector<Result> results_;
  std::vector<std::string> sources_;
  std::string backend_;
  bool is_constant_ = false;
  std::list<Node>::iterator position_;
};

struct NodeOptions {
  // For the results. A taken name gets a suffix, and a missing one is made up.
  std::vector<std::string> names;
  // By default the node is its own source.
  std::vector<std::string> sources;
  std::string backend{kReferenceBackend};
  // By default the node goes last.
  const Node* before = nullptr;
};

struct GraphOutput {
  std::string name;
  Value value;
};

using NarrowTypes = std::map<std::string, DType, std::less<>>;

class Graph {
 public:
  Graph();
  Graph(Graph&&) noexcept;
  Graph& operator=(Graph&&) noexcept;
  ~Graph();

  // Keeps names and ids, and shares the constants' memory.
  Graph Clone() const;

  const std::list<Node>& nodes() const { return nodes_; }
  const Values& inputs() const { return inputs_; }
  const std::vector<GraphOutput>& outputs() const { return outputs_; }
  // By name, the inputs and outputs that callers give and get in a narrow type.
  const NarrowTypes& narrow_types() const { return narrow_types_; }
  void SetNarrowTypes(NarrowTypes types) { narrow_types_ = std::move(types); }
  size_t value_id_limit() const { return next_value_id_; }
  // Grows with every edit.
  size_t revision() const { return revision_; }
  // Searches all nodes.
  std::optional<Value> FindValue(std::string_view name) const;
  std::optional<Value> FindOutput(std::string_view name) const;

  // Throws if the inputs do not suit the operator.
  const Node& Add(Op op, Values inputs, NodeOptions options = {});
  Value AddInput(const std::string& name, TensorType type);
  Value AddConstant(const std::string& name, Tensor value);
  // Does nothing if the output is there already.
  void AddOutput(const std::string& name, Value value);

  // The edits below keep types: a replacement has the type of what it replaces.
  void SetInput(const Node& node, size_t index, Value value);
  void SetOutput(size_t index, Value value);
  void SetConstant(const Node& node, Tensor value);
  void SetBackend(const Node& node, std::string_view backend);
  void ReplaceUses(Value from, Value to);
  // For a node that comes to stand for others too.
  void AddSources(const Node& node, const std::vector<std::string>& sources);
  void Rename(Value value, const std::string& name);
  void SwapNames(Value a, Value b);

  // Removes the node if nothing uses it, and then whatever only it used. Inputs stay.
  void RemoveIfUnused(const Node& node);
  void RemoveUnusedNodes();

 private:
  static Node& Mutable(const Node& node) { return *node.position_; }
  static Node::Result& ResultOf(Value value);
  static void RemoveReader(Value value, const Node& reader);
  // Updates is_constant() of a node whose inputs changed, and of those downstream.
  static void RefreshConstness(const Node& node);

  std::list<Node> nodes_;
  Values inputs_;
  std::vector<GraphOutput> outputs_;
  NarrowTypes narrow_types_;
  UniqueNames names_;
  size_t next_value_id_ = 0;
  size_t revision_ = 0;
};

// How messages name a node: "node conv1 (Conv+relu)".
std::string Describe(const Node& node);

// The tensors for the graph's inputs, in their order. Throws if one is missing or of a wrong type.
Tensor BindInput(Value input, const NamedTensors& given);
Tensors BindInputs(const Graph& graph, const NamedTensors& given);

// The type in which callers see an input or an output, and tensors for those in such types.
DType OuterType(const Graph& graph, std::string_view name, DType wide);
NamedTensors InOuterTypes(const NarrowTypes& types, NamedTensors tensors);

inline size_t Value::id() const { return producer_->results_[index_].id; }
inline const std::string& Value::name() const { return producer_->results_[index_].name; }
inline const TensorType& Value::type() const { return producer_->results_[index_].type; }
inline const std::vector<const Node*>& Value::readers() const {
  return producer_->results_[index_].readers;
}
inline bool Value::is_graph_output() const {
  return producer_->results_[index_].graph_output_count > 0;
}
inline size_t Value::use_count() const {
  return readers().size() + producer_->results_[index_].graph_output_count;
}
inline bool Value::is_constant() const { return producer_->is_constant(); }

}  // namespace netparity
