// Loads, compiles, runs and checks a model. Faults throw netparity::Error; a mismatch is a value.
//
//   const CompiledModel model(LoadGraph("model.onnx"));
//   if (model.Check().verdict == Verdict::kEquivalent) outputs = model.Run(inputs);
//
// docs/cpp.md lists what is public among the things that this includes.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/result.h"
#include "graph/builder.h"
#include "graph/error.h"
#include "graph/text/text.h"

namespace netparity {

struct LoadSettings {
  std::map<std::string, Shape> input_shapes;
  // The extents of symbolic dimensions.
  std::map<std::string, int64_t> dims;
  // A Caffe2 init net; by default the one beside the predict net.
  std::optional<std::string> init;
  // Replaces the weights by ones under which every fault shows. For a model that is not trained.
  bool live_weights = false;
};

// A built-in name, a file or a folder, as on the command line.
Graph LoadGraph(const std::string& model, const LoadSettings& settings = {});

struct LoadedGraph {
  Graph graph;
  // What the user should know about how it was read, such as a dimension that was taken to be 1.
  std::vector<std::string> notes;
};

LoadedGraph LoadGraphWithNotes(const std::string& model, const LoadSettings& settings = {});

struct CompileSettings {
  // It must be linked.
  std::string backend = "onednn";
  // By default the backend's whole pipeline.
  std::optional<std::vector<std::string>> passes;
  std::vector<std::string> disabled_passes;
  bool allow_fallback = true;
  bool bf16 = false;
};

struct CheckSettings {
  // The rest are generated.
  NamedTensors inputs;
  uint64_t seed = kDefaultSeed;
  // Multiplies the budget of the search for inputs. 0 turns it off.
  double search = 1;
  // As the flags --assume, --accept and --assumptions take them.
  std::vector<std::string> assume;
  std::vector<std::string> accept;
  std::optional<std::string> assumptions;
};

// One fault.
struct ReportedFinding {
  // The model's.
  std::vector<std::string> nodes;
  // When it shows. Empty if ordinary inputs show it.
  std::string condition;
  // Inputs that show it.
  NamedTensors witness;
  bool accepted = false;
};

struct CheckReport {
  Verdict verdict;
  // Why it is not equivalent.
  std::vector<std::string> reasons;
  // On a mismatch: "pass", "kernel", "executor" or "candidate"; the name of the pass or kernel; and
  // the model's nodes.
  std::string culprit;
  std::string culprit_name;
  std::vector<std::string> nodes;
  // Every fault that was found, starting with that one.
  std::vector<ReportedFinding> findings;
};

// Copies share their kernels and weights. Any number of threads may use one at once.
class CompiledModel {
 public:
  explicit CompiledModel(const Graph& model, const CompileSettings& settings = {});

  NamedTensors Run(const NamedTensors& inputs) const;
  // Against the reference.
  CheckReport Check(const CheckSettings& settings = {}) const;
  int TimesRewritten(std::string_view pass) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Of two graphs with the same inputs and outputs, both on the reference.
CheckReport CheckEquivalence(const Graph& model, const Graph& candidate,
                             const CheckSettings& settings = {});

// As `netparity check MODEL CANDIDATE`. A graph has one size, but this tries many, and compares
// what the two files declare.
CheckReport CheckFiles(const std::string& model, const std::string& candidate,
                       const CheckSettings& settings = {});

// For all the tensors that the process holds at once; 16e9 by default.
void LimitMemory(double bytes);

}  // namespace netparity
