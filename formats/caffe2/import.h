// Caffe2 nets as graphs. A net may overwrite its blobs; each write becomes a value of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/caffe2/net.h"
#include "formats/model.h"

namespace netparity::caffe2 {

// The input, an i64 scalar, that a net with training dropout gains.
inline constexpr std::string_view kDropoutSeed = "dropout_seed";

// The blobs that a net finds in its workspace. A name among the inputs hides a constant.
struct Blobs {
  NamedTensors constants;
  ByName<TensorType> inputs;
  // Where an input decides a shape, the graph is specialised for its value here.
  NamedTensors input_values;
  // As in ImportOptions.
  WeightStore* store = nullptr;
};

struct ImportedNet {
  Graph graph;
  // The inputs whose values it is specialised for.
  std::vector<std::string> specialized_for;
  // As in Model.
  ByName<std::string> operator_types;
};

// The graph's outputs are what a workspace must store after a run: the net's external outputs and
// the blobs that it updates, or every blob that it writes if it declares no output.
ImportedNet ImportForWorkspace(const Net& net, const Blobs& blobs);

// The blobs that the net reads before it writes them.
std::vector<std::string> NeededBlobs(const Net& net);

// Every blob that a net with no inputs writes, such as an init net.
NamedTensors RunFills(const Net& net);

// With no external output, the model's output is the last operator's first.
Model ImportModel(const Net& predict, const NamedTensors& parameters, ImportOptions options);

// The operator types that can be imported, sorted.
std::vector<std::string_view> OperatorTypes();

}  // namespace netparity::caffe2
