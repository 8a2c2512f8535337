#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/builder.h"

namespace netparity {

// Collects the terms of each value's gradient.
class Tape {
 public:
  // Only gradients that lead to one of `wanted` are made.
  Tape(const Graph& graph, const Values& wanted);

  bool Needs(Value value) const { return value.id() < is_needed_.size() && is_needed_[value.id()]; }

  // Calls `make` only if the gradient is needed.
  void Add(Value value, const std::function<Value()>& make);
  // The gradient of a slice of the value. Slices that tile it are joined, and not padded and
  // summed.
  void AddSlice(Value value, const Slice& slice, Value gradient);
  // left^T right, of two matrices. A weight that is used at every step gets one large product.
  void AddProduct(Value value, Value left, Value right);

  // None if nothing flows into it. The value's readers must all have been seen.
  std::optional<Value> Total(Builder& b, Value value);

 private:
  struct Terms {
    Values whole;
    std::vector<std::pair<Slice, Value>> slices;
    Values lefts;
    Values rights;
  };

  std::vector<bool> is_needed_;
  std::unordered_map<size_t, Terms> terms_;
};

// Each adds the gradients of the node's operands, given that of its first result. False if the
// operator is not of its family.
bool PullBackElementwise(Builder& b, Tape& tape, const Node& node, Value dy);
bool PullBackLayer(Builder& b, Tape& tape, const Node& node, Value dy);
bool PullBackMovement(Builder& b, Tape& tape, const Node& node, Value dy);

// A composite that has none is differentiated through its parts.
bool HasLayerRule(const Op& op);

}  // namespace netparity
