// Lines up two graphs by what they compute. Two values that come from the same operators on the
// same inputs and constants are equal on every input, and need no trial.
#pragma once

#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace netparity {

class Structure {
 public:
  // Both outlive it. Their inputs pair up by name, and constants are compared whole.
  Structure(const Graph& model, const Graph& candidate);

  bool AreSame(Value ours, Value theirs) const { return ours_[ours.id()] == theirs_[theirs.id()]; }
  // Whether the candidate has this value of the model.
  bool IsShared(Value ours) const { return in_candidate_[ours_[ours.id()]]; }
  // Whether the model has another value that equals it.
  bool IsRepeated(Value ours) const { return repeated_[ours_[ours.id()]]; }
  // The model's value that this one of the candidate equals.
  std::optional<Value> TwinOf(Value theirs) const;

 private:
  // By the id of a value, a number that equal values share.
  std::vector<size_t> ours_;
  std::vector<size_t> theirs_;
  // By that number.
  std::vector<bool> in_candidate_;
  std::vector<bool> repeated_;
  std::unordered_map<size_t, Value> in_model_;
};

// What the model and the candidate do not share, as a graph for each. They give the outputs that
// may differ, and their inputs have the names of the model's values.
std::pair<Graph, Graph> DifferingParts(const Graph& model, const Graph& candidate);

}  // namespace netparity
