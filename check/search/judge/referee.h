// Runs a model and its candidate on one set of inputs, and judges each element of each output on
// its own scale. Nothing is asked where the model gives no finite value, or where rounding decides
// what it gives.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "check/questions/outputs.h"
#include "check/search/budget.h"

namespace netparity::search {

struct Difference {
  // Empty if the candidate failed to run.
  std::string output;
  Comparison comparison;
  // What was seen, if the comparison does not say it all.
  std::string detail;
};

// By output, what its smaller values are like on ordinary inputs. An error that those inputs have
// from rounding alone is no fault on any other.
struct OutputScale {
  double small;
  double largest;
};
using OutputScales = std::map<std::string, OutputScale, std::less<>>;
OutputScales MeasureScales(const NamedTensors& ordinary_outputs);

// Runs the program that a file was exported from, in float64 or as it is. None if it refuses.
using OriginalRunner = std::function<std::optional<NamedTensors>(const NamedTensors&, bool exact)>;

struct Rules {
  OutputScales scales;
  // A difference within it is none.
  std::optional<Tolerance> tolerance;
  // A model whose integers overflow on ordinary inputs, as a hash's do, means them to.
  bool wraps_integers = false;
  // The graphs hold only where the inputs have these values, so nothing is asked of others.
  NamedTensors path_inputs;
  // If given, it decides in place of the outputs, which say nothing once a code has flipped.
  std::function<std::optional<Blame>(const NamedTensors& inputs)> judge_steps;
  // If given, it says what is right, and the model is the one that is judged.
  OriginalRunner original;
};

bool Includes(const NamedTensors& inputs, const NamedTensors& some);
bool WrapsIntegers(const Graph& model, const NamedTensors& ordinary_inputs);

// Shown the operands of each node as it is computed.
using Watcher = std::function<void(const Node& node, const Tensors& operands, bool is_candidate)>;

class Referee {
 public:
  // Of `candidate` and `run`, one may be null, or both if the rules have an original. Without
  // `run`, the reference computes the candidate, and only once what both graphs have. The model and
  // the budget outlive the referee.
  Referee(const Graph& model, const Graph* candidate, Runner run, Rules rules, Budget& budget);

  // Whether the two are the same operators on the same constants, so that no input can differ.
  bool are_identical() const { return !run_ && !rules_.original && model_part_.outputs().empty(); }

  // None if they agree, or if the model refuses the inputs.
  std::optional<Difference> Try(const NamedTensors& inputs, const Watcher& watch = nullptr) const;

 private:
  std::optional<NamedTensors> RunModel(const NamedTensors& inputs, const Watcher& watch,
                                       NamedTensors& shared) const;
  std::optional<Difference> Judge(const NamedTensors& inputs, const NamedTensors& shared,
                                  const NamedTensors& expected, const NamedTensors& got) const;

  const Graph* model_;
  Runner run_;
  Rules rules_;
  Budget* budget_;
  // What only one of the two computes, from the values that both have.
  Graph model_part_;
  std::optional<Graph> candidate_part_;
  std::set<std::string, std::less<>> shared_;
  double model_work_;
};

}  // namespace netparity::search
