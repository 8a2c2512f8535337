// Where the data decides a shape or a branch, a graph holds only for the inputs that take one path
// through the model. This is the record of such a path.
#pragma once

#include "formats/model.h"

namespace netparity {

// A question of the importer's, with its answer.
struct Turn {
  std::string node;
  Question::Kind kind;
  Tensor answer;
  // Its name among the outputs of Path::whole.
  std::string output;
};

// A node that makes whole numbers or booleans of floats, as the reference ran it. A near-tie may go
// either way there, and nothing after it could then be compared. So its results may be pinned: both
// sides are given them as constants.
struct Choice {
  // The node alone, with its constants. Its other operands are inputs.
  std::shared_ptr<const Graph> alone;
  Tensors operands;
  Tensor result;
  // Whether rounding, or another order of equal values, could change the result.
  bool is_fragile = false;

  const Node& node() const { return alone->outputs()[0].value.producer(); }
  const Op& op() const { return node().op(); }
};

struct Path {
  // Those that it depends on. There are none if the graph holds for all inputs.
  NamedTensors inputs;
  std::vector<Turn> turns;
  std::vector<Choice> choices;
  // With nothing pinned, and with the value of each turn as an output too.
  std::shared_ptr<const Graph> whole;
  // Whether a fragile choice may have gone the other way on the other side, so that a difference
  // between the two proves nothing.
  bool may_have_flipped = false;
  // Those that no fragile choice bears on.
  std::set<std::string> sure_outputs;

  // Whether so little was selected that what follows the selection was not put to the test.
  bool SelectsNothing() const;
  // The largest size that was answered, but for those that stand for "no end".
  double LargestSize() const;
};

struct PathWish {
  // Those that are missing here, or have another type, are drawn.
  NamedTensors inputs;
  // Branches to take whatever their conditions say, by WithoutTrips.
  ByName<bool> forced;
  // These two are as in ImportOptions.
  bool omits_optionals = false;
  size_t least_sequence_length = 0;
  // For a copy in float16, so that other faults can be looked for on larger inputs.
  bool ignores_overflow = false;
};

// Outputs with this at the start of their names are not the model's. They are there so that what
// only decides the path is checked too.
inline constexpr std::string_view kDecidingOutput = "what decides at ";

// A branch is known by its node, without the trips of the loops that it lies in.
std::string WithoutTrips(std::string_view node);

double LargestSizeIn(const Tensor& answer);

}  // namespace netparity
