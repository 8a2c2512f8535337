// Shorthand for spelling out a formula as nodes, for importers and passes.
//
//   Builder b(graph, {.names = {"y"}, .sources = {"bn1"}});
//   const Value deviation = b.Apply(UnaryKind::kSqrt, b.Add(variance, b.ScalarLike(variance,
//   eps)));
//
// Every node gets the same options, so all are traced to the same sources.
#pragma once

#include <functional>
#include <utility>

#include "graph/graph.h"

namespace netparity {

class Builder {
 public:
  explicit Builder(Graph& graph, NodeOptions options = {})
      : graph_(&graph), options_(std::move(options)) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  Graph& graph() const { return *graph_; }

  // All the results of a new node.
  virtual Values EmitAll(Op op, Values inputs);
  Value Emit(Op op, Values inputs) { return EmitAll(std::move(op), std::move(inputs)).front(); }

  Value Literal(Tensor value) { return Emit(Constant{std::move(value)}, {}); }
  Value Filled(TensorType type, double value);
  Value ScalarLike(Value like, double value) { return Filled({like.dtype(), {}}, value); }

  Value Apply(UnaryKind kind, Value x) { return Emit(Unary{kind}, {x}); }
  Value Apply(BinaryKind kind, Value a, Value b) { return Emit(Binary{kind}, {a, b}); }
  Value Add(Value a, Value b) { return Apply(BinaryKind::kAdd, a, b); }
  Value Sub(Value a, Value b) { return Apply(BinaryKind::kSub, a, b); }
  Value Mul(Value a, Value b) { return Apply(BinaryKind::kMul, a, b); }
  Value Div(Value a, Value b) { return Apply(BinaryKind::kDiv, a, b); }

  // These add no node if it would change nothing.
  Value Reshaped(Value x, Shape shape);
  Value Transposed(Value x, Ints order);
  // Elements [start, start + size) along one axis.
  Value Sliced(Value x, int64_t axis, int64_t start, int64_t size);
  Value Reversed(Value x, int64_t axis);
  Value Expanded(Value x, Shape shape);
  Value Converted(Value x, DType dtype);
  // Reshapes a vector so that it broadcasts along `axis` of a tensor of rank `rank`.
  Value AlongAxis(Value vector, int64_t axis, int64_t rank);

 private:
  Graph* graph_;
  NodeOptions options_;
};

// Replaces the results of `node` by those that `build` makes in front of it. New values take over
// the names, so they must equal the old ones. By default they keep the node's sources.
void ReplaceNode(Graph& graph, const Node& node, const std::function<Values(Builder&)>& build,
                 std::vector<std::string> sources = {});

}  // namespace netparity
