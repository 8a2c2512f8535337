// What every importer is given, and what it gives back.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "formats/interface.h"
#include "formats/trace.h"
#include "graph/graph.h"
#include "graph/weight_store.h"

namespace netparity {

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

// A value that the import cannot go on without, and that only running the model gives.
struct Question {
  enum class Kind : std::uint8_t {
    kSize,    // It decides a shape, or how often a body runs.
    kCount,   // How many things are selected.
    kBranch,  // The condition of an If.
  };

  Value value;
  Kind kind;
  // The node of the file that asks.
  std::string node;
  // Whether the nodes that are still to come may read a value.
  std::function<bool(Value)> is_live;
  // As far as it is built, and the values that were given for its inputs.
  const Graph* graph;
  const NamedTensors* given;
};

// A random operator of a model. Two that have one stream draw the same numbers.
struct DrawSite {
  std::string node;
  std::string output;
  RandomDraw draw;
  // The names of what it reads, of the nodes that read it, and of their other values.
  std::set<std::string> neighbours;
  // The file's, unless the node lies in a loop, where it draws other numbers each time.
  std::optional<float> seed;
};

// Shapes are concrete, so a model is specialised for what is known of its inputs.
struct ImportOptions {
  NamedTensors input_values;
  ByName<Shape> input_shapes;
  // The extents of symbolic dimensions.
  ByName<int64_t> dims;
  // Values to make outputs too, each by its last write.
  std::vector<std::string> extra_outputs;

  // If given, what is folded from large weights is shared with the model's other shapes.
  WeightStore* store = nullptr;
  // If given, the ONNX importer fills it, also when it fails.
  Trace* trace = nullptr;

  // If given, it answers the questions in turn, and the graph holds for the inputs that would give
  // those answers. It then keeps its unused nodes, which the questions may have been about.
  // Otherwise the inputs behind a question become constants.
  std::function<Tensor(const Question&)> answer;

  // If so, an optional input that is not named is absent, and a sequence is empty.
  bool names_all_inputs = false;
  // If so, optional tensors are absent.
  bool omits_optionals = false;
  // Sequences have at least so many tensors.
  size_t least_sequence_length = 0;
  // Those of the model that this one is compared with, whose streams it takes over.
  std::vector<DrawSite> rival_draws;
  // If given, the draws are constants, and there is no input for their seed.
  std::optional<int64_t> fixed_seed;

  // From either of the first two. Throws if they disagree.
  std::optional<Shape> ShapeOf(const std::string& input) const;
  // The names in either.
  std::vector<std::string> NamedInputs() const;
};

struct Model {
  Graph graph;
  // The values that were given for its inputs, in the graph's types. Some may be missing.
  NamedTensors inputs;
  // Inputs of the file that became constants, because their values decide shapes.
  NamedTensors fixed_inputs;
  std::vector<DrawSite> draws;
  // The nodes whose input a runtime may round to int8, each with the size of its blocks.
  ByName<int64_t> may_round;
  // What the user should know about how it was read.
  std::vector<std::string> notes;
  // By node, the operator as the file spells it. All shapes of a model share it.
  std::shared_ptr<const ByName<std::string>> operator_types =
      std::make_shared<ByName<std::string>>();
  // Whether the file takes sizes or values that the graph does not.
  bool is_specialized = false;

  // Once `fixed_inputs` is complete.
  void NoteFixedInputs();
};

// A model that has been read, with its sizes still open. It gives the graph for some sizes, and
// all of those share their weights. It is called by one thread at a time.
using Blueprint = std::function<Model(const ImportOptions&)>;

struct ModelSource {
  Blueprint blueprint;
  Interface interface;
};

enum class Weights : std::uint8_t {
  kHeld,
  // Large ones may be let go once they are packed. The file stays open, to read them again.
  kReleasable,
};

// Puts values under the names of the `inputs` that they are for. They may have come as "#N" or
// NumPy's "arr_N" for the Nth input, or under a ShortName.
void NameGivenValues(const std::vector<std::string>& inputs, NamedTensors& values,
                     std::vector<std::string>& notes);

// Fills `model.inputs` from the options, converting types with a note. Throws if the options name
// an input that the graph lacks, give it another shape, or hold a value that converting would
// change by more than rounding a float.
void AcceptInputs(const ImportOptions& options, Model& model);

}  // namespace netparity
