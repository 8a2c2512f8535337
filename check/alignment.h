// Lines up the inner values of two graphs by their contents, since another optimiser keeps no
// promise about names. Each node is computed in float64.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "check/result.h"
#include "graph/extract.h"

namespace netparity {

struct Alignment {
  // By name: for each value of the candidate that has one, the model's value with the same
  // contents.
  std::map<std::string, std::string> twins;
  // The names of all the model's values that the candidate has somewhere.
  std::unordered_set<std::string> found;
  std::vector<SiteResult> matches;
  // The outputs that differ, in the model's order.
  std::vector<SiteResult> wrong_outputs;
};

class Aligner {
 public:
  // Runs the model, which outlives it, and keeps every value.
  Aligner(const Graph& model, const NamedTensors& inputs);

  // The candidate has the model's outputs. Each of its values that matches is replaced by the
  // model's, so errors do not add up. `forced` names values to replace although they differ.
  Alignment Align(const Graph& candidate,
                  const std::map<std::string, std::string>& forced = {}) const;

  // The nodes at which a candidate with a wrong output parts from the model.
  Nodes PartingNodes(const Graph& candidate, const Alignment& alignment) const;

  const Tensor& ValueOf(const std::string& name) const { return values_.at(name); }

 private:
  void Remember(Value value, const Tensor& tensor);
  // Notes every value within `bound`, and gives the nearest.
  std::optional<std::string> Match(const Tensor& tensor, double bound, Alignment& alignment) const;

  const Graph* model_;
  NamedTensors inputs_;
  NamedTensors values_;
  NamedTensors outputs_;
  // For each type, by a weighted mean, which near tensors have near each other.
  std::map<std::string, std::multimap<double, Value>> index_;
};

}  // namespace netparity
