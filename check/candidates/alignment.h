// Lines up the inner values of two graphs by their contents, since another optimiser keeps no
// promise about names. Each node is computed in float64.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "check/candidates/replay.h"
#include "check/candidates/sketches.h"
#include "check/candidates/ties.h"
#include "check/result.h"
#include "graph/analysis/extract.h"

namespace netparity {

struct Alignment {
  // By name: for each value of the candidate that has one, the model's value with the same
  // contents.
  std::map<std::string, std::string> twins;
  // The names of the model's values that the candidate has somewhere. If an output is wrong, all.
  std::unordered_set<std::string> found;
  std::vector<SiteResult> matches;
  // The outputs that differ, in the model's order.
  std::vector<SiteResult> wrong_outputs;
};

class Aligner {
 public:
  // Runs the model, which outlives it, and keeps a sketch of every value.
  Aligner(const Graph& model, const NamedTensors& inputs);

  // The candidate has the model's outputs. Each of its values that matches is replaced by the
  // model's, so errors do not add up. `forced` names values to replace although they differ.
  Alignment Align(const Graph& candidate,
                  const std::map<std::string, std::string>& forced = {}) const;

  // The nodes at which a candidate with a wrong output parts from the model.
  Nodes PartingNodes(const Graph& candidate, const Alignment& alignment) const;

  // Gives the model's values, as Align compares them.
  Replay ModelValues() const;

 private:
  std::optional<size_t> MatchAtTies(const Tensor& codes, const Ties& ties, size_t expected,
                                    Replay& values, Alignment& alignment) const;
  // The bounds are by the ids of the candidate's values.
  void FindWrongOutputs(const Graph& candidate, const NamedTensors& outputs,
                        const std::unordered_map<size_t, double>& bounds,
                        Alignment& alignment) const;
  // The position of a value of the model that is within `bound`, which it notes.
  std::optional<size_t> Match(const Tensor& tensor, double bound, size_t expected, Replay& values,
                              Alignment& alignment) const;
  // Of a model's values that are the same, the candidate may keep just one.
  void FindRepeats(Alignment& alignment) const;

  const Graph* model_;
  NamedTensors inputs_;
  NamedTensors outputs_;
  SketchIndex index_;
  // By position in the index, the error that each value is allowed at the least.
  std::vector<double> bounds_;
};

// The candidate's nodes that stand where the model has its parting ones. None if it just lacks
// them.
Nodes Replacement(const Graph& candidate, const Alignment& alignment, const Nodes& parting);

}  // namespace netparity
