// Brings two exports of one decoder into a form in which they can be compared as any two graphs
// are: with the same inputs, and with no outputs that neither is meant to get right.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/decoders/decoder.h"
#include "graph/graph.h"

namespace netparity {

class DecoderPair {
 public:
  // Inputs that are `given` are not derived.
  DecoderPair(const Decoder& model, const Decoder& candidate, const NamedTensors& given);

  // For the candidate's inputs and outputs, the model's that have the same role.
  const std::map<std::string, std::string>& names() const { return names_; }
  // Whether only one of the two takes it.
  bool Derives(const std::string& input) const { return derived_.contains(input); }

  // Before the candidate is imported, which takes its inputs from the model's.
  void AddCandidatesInputs(Graph& model) const;

  struct Matched {
    std::vector<std::string> notes;
    // Whether a file takes the length of its past from the mask's sum. Zeros at the mask's end
    // then mean a shorter past to it, and padded new tokens to the other.
    bool counts_past = false;
  };
  // Once the candidate has the model's names.
  Matched Match(Graph& model, Graph& candidate) const;

 private:
  // Of one pair of graphs.
  struct Extents {
    int64_t batch;
    int64_t past;
    int64_t length;
  };

  std::optional<Extents> ExtentsOf(const Graph& model) const;
  Graph Rebuilt(Graph graph, const Extents& extents, bool counts_past) const;

  // The model's, with the inputs that only the candidate has.
  Decoder both_;
  std::map<std::string, std::string> names_;
  std::set<std::string> derived_;
};

}  // namespace netparity
